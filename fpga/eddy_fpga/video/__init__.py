"""Video out: a picture in device memory, as DVI of 640 x 480.

On the GPU's clock, in `scanout`, which wires them up:

registers   where the picture is and how it is shown, as the host sets it
reader      copies the picture's rows from device memory to the line buffer
scan        walks over the screen, and gives each pixel's colour and the sync pulses

On the clocks of the cable, in `dvi`, which wires them up:

tmds        a colour's 8 bits to a balanced word of 10
serialiser  such words to two bits a cycle

mode has the screen's timing, and the layouts that these share.
"""
