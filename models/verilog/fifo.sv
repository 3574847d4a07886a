// A FIFO of four bytes. It has a bug, which docs/tutorial.md finds and fixes.
module fifo (
    input  logic       clk, push, pop,
    input  logic [7:0] in,
    output logic [7:0] out,
    output logic       full, empty
);
  logic [7:0] cells[0:3];
  logic [1:0] head = 0, tail = 0;
  logic [2:0] count = 0;
  wire writes = push && !full;
  wire reads = pop && !empty;

  assign full  = count > 4;
  assign empty = count == 0;
  assign out   = cells[head];

  always @(posedge clk) begin
    if (writes) cells[tail] <= in;
    tail  <= tail + writes;
    head  <= head + reads;
    count <= count + writes - reads;
  end

  // Watches one byte, whichever the checker likes, on its way through.
  (* anyseq *) logic pick;
  logic watching = 0;
  logic [1:0] slot;
  logic [7:0] expected;

  always @(posedge clk)
    if (!watching && writes && pick) {watching, slot, expected} <= {1'b1, tail, in};
    else if (reads && head == slot) watching <= 0;

  always @* begin
    pointers_agree: assert (tail == head + count[1:0]);
    if (watching && head == slot) data_survives: assert (out == expected);
  end
endmodule
