"""What crosses between the parts of the GPU: payloads and signatures, with no state.

payloads  between the stages of a core
fields    the parts of an instruction word
beats     from a beat's lanes to a warp's, and back
layouts   between a core, its execution units and its memory system
memory    how a core and its matrix unit see the memory system
axi       how the outside sees the GPU
"""
