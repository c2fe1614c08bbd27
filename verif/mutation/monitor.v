// Switches faults on, bounds the run, and sums up what the ports did. mutable.py has the other end
// of both files, which are in the working directory.
module mutation_monitor #(
    parameter FAULTS = 1
) (
    input clk,
    output reg [FAULTS-1:0] on,
    input [FAULTS-1:0] excited,
    input [63:0] timing,
    input [63:0] values,
    input [63:0] counters
);
  reg [63:0] limit, cycles = 0, timing_sum = 0, values_sum = 0, counters_sum = 0;
  reg [FAULTS-1:0] ever_excited = 0;
  integer file, fields;

  // Each step is one-to-one, so a difference in a single cycle is never lost.
  function [63:0] mix(input [63:0] sum, input [63:0] word);
    mix = (sum ^ (sum >> 29) ^ word) * 64'h9E3779B97F4A7C15;
  endfunction

  initial begin
    file   = $fopen("mutant.txt", "r");
    fields = $fscanf(file, "%h %d", on, limit);
    $fclose(file);
  end

  always @(posedge clk) begin
    cycles <= cycles + 1;
    ever_excited <= ever_excited | excited;
    timing_sum <= mix(timing_sum, timing);
    values_sum <= mix(values_sum, values);
    counters_sum <= mix(counters_sum, counters);
    // Again and again, in case the host carries on after an error.
    if (cycles >= limit && cycles[7:0] == 0) $stop;
  end

  final begin
    file = $fopen("ports.txt", "a");
    $fdisplay(file, "%h %h %h %h %h", cycles, ever_excited, timing_sum, values_sum, counters_sum);
    $fclose(file);
  end
endmodule
