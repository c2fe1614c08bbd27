"""A SIMT core. `core.Core` wires its `parts` together; docs/architecture.md has the picture.

                       scoreboard     schedulers   register_file   +-> alu_pipe --------+
    fetch -> decode -> planner    ->  issue   ->   operands -------+-> fpu_pipe --------+-> commit
      ^                resources                   (a `collector`  +-> load_store_pipe -+
      |                                             for each pipe)
      +-- barriers <-- reconvergence <-- steering <-- a branch, a wait or an exit, from `resolve`
                                            ^
                           thread_ids -> launcher <- blocks from the dispatcher

`reconvergence` keeps the lanes' `positions`, and asks `warp_sync`, `turns` and `least`.
`planner` asks `uniformity` and `bursts` where operands are: in a `register_ram`, or in `latches`.
`units` lists those of the FPU's pipe.
With queues, `launches` knows whose each warp is, and `launcher` asks `room` if a block fits.
`observation` has the probe, the counters and the trace; `ports.payloads` what the stages pass on.
Up to issue a stage takes an instruction a cycle, and from then on a beat. Nothing is speculative,
and after `operands` no stage stalls: a warp is held back at fetch or at issue instead.
"""
