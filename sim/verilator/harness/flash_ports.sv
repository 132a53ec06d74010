// Where a SoC that boots from flash meets the harness. Other models are built without this file.
`timescale 1ns / 1ps

// The chip's pins. It takes a bit as its clock rises, and gives one or two as it falls.
module flash_port (
    input sck, cs_n,
    inout [1:0] dq
);
    import "DPI-C" function void flash_clock_rises(bit io0);
    // Which wires the chip drives, in bits 3 and 2, and their levels.
    import "DPI-C" function int unsigned flash_clock_falls();
    import "DPI-C" function void flash_deselected();

    reg [3:0] outputs = 0;
    assign dq[0] = outputs[2] ? outputs[0] : 1'bz;
    assign dq[1] = outputs[3] ? outputs[1] : 1'bz;

    always @(posedge sck) if (!cs_n) flash_clock_rises(dq[0]);
    always @(negedge sck or posedge cs_n) begin
        if (cs_n) begin
            flash_deselected();
            outputs <= 0;
        end else outputs <= 4'(flash_clock_falls());
    end
endmodule

// Stands for the block RAM of the owner's record, and tells when the ROM starts a program.
module record_port (
    input clk, closed,
    input [31:0] index,
    output reg [31:0] word
);
    import "DPI-C" function int unsigned record_word(int unsigned index);
    import "DPI-C" function void boot_closed();

    reg [31:0] last_index = ~0;
    reg was_closed = 0;
    always @(posedge clk) begin
        last_index <= index;
        was_closed <= closed;
        if (index != last_index) word <= record_word(index);
        if (closed && !was_closed) boot_closed();
    end
endmodule

// One direction of the serial line. It is busy for the duration of a byte, if the harness sets one.
module uart_line_port (
    input clk, start,
    output idle
);
    import "DPI-C" function int unsigned get_uart_byte_cycles();

    reg [31:0] remaining_cycles = 0;
    assign idle = remaining_cycles <= 1;
    always @(posedge clk) begin
        if (start) remaining_cycles <= get_uart_byte_cycles();
        else if (!idle) remaining_cycles <= remaining_cycles - 1;
    end
endmodule
