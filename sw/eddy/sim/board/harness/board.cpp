// Runs a board until standard input ends, then prints its counts as JSON.
//
// Arguments are NAME=NUMBER. Each byte on standard input is an `Order`, and is echoed once that is
// done. A violation of the SDRAM's rules goes to standard error, with status 1.
#include <poll.h>

#include <cinttypes>
#include <cstdio>
#include <map>

#include "Vtop.h"
#include "sdram.h"
#include "serial_line.h"
#include "video_cable.h"

namespace {

constexpr int SLICE = 128;  // Cycles between two looks at the outside.
// When the line has been quiet for longer than any request takes, time passes slowly, so that an
// idle board leaves the processor alone.
constexpr uint64_t IDLE_CYCLES = 50'000;
constexpr int IDLE_MILLISECONDS = 100;
constexpr int PRESS_CYCLES = 16;
constexpr double RUN_NANOSECONDS = 1e6;

enum Order : char {
    PRESS_RESET = 'p',
    RECORD = 'r',  // The video pins, from now on.
    STOP_RECORDING = 's',
    RUN = 'g',  // For `RUN_NANOSECONDS` at full speed, even if the line is quiet.
};

using Settings = std::map<std::string, double>;

Settings parse(int count, char** arguments) {
    Settings settings;
    for (int i = 1; i < count; i++) {
        std::string argument = arguments[i];
        size_t equals = argument.find('=');
        settings[argument.substr(0, equals)] = std::stod(argument.substr(equals + 1));
    }
    return settings;
}

std::optional<Sdram> sdram_of(const Settings& settings) {
    if (!settings.count("data_bits")) return std::nullopt;
    Chip chip;
#define TAKE(field) chip.field = settings.at(#field)
    TAKE(data_bits), TAKE(bank_bits), TAKE(row_bits), TAKE(column_bits);
    TAKE(cas_latency), TAKE(period);
    TAKE(t_rcd), TAKE(t_rp), TAKE(t_ras), TAKE(t_ras_max), TAKE(t_rc), TAKE(t_rrd), TAKE(t_rfc);
    TAKE(t_refresh), TAKE(t_power_up);
    TAKE(write_recovery_cycles), TAKE(mode_cycles), TAKE(power_up_refreshes);
#undef TAKE
    return Sdram(chip);
}

struct Board {
    explicit Board(const Settings& settings)
        : settings(settings),
          sdram(sdram_of(settings)),
          line(settings.at("terminal"), settings.at("cycles_per_bit")),
          cable(settings.at("recording"), settings.at("bits_per_cycle") / 2) {
        fpga.next_rx = 1;
        fpga.eval();
    }

    void cycle() {
        for (bool level : {true, false}) {
            bool before = fpga.sdram_clk;
            fpga.clk = level;
            fpga.eval();
            if (sdram && fpga.sdram_clk && !before && !fpga.reset) clock_sdram();
            for (int bits = cable.bits_due(); bits > 0; bits--) {
                fpga.serial_clk = !fpga.serial_clk;
                fpga.eval();
                cable.carry(fpga.dvi);
            }
        }
        fpga.next_rx = line.step(fpga.tx);
        cycles++;
    }

    void clock_sdram() {
        auto driven = sdram->edge({!!fpga.cke, !!fpga.cs_n, !!fpga.ras_n, !!fpga.cas_n, !!fpga.we_n,
                                   fpga.ba, fpga.a, fpga.dqm, fpga.dq});
        fpga.chip_drives = driven.has_value();
        fpga.chip_dq = driven.value_or(0);
    }

    // Nothing refreshes the SDRAM meanwhile, so it has to start again too.
    void press_reset() {
        fpga.reset = 1;
        for (int i = 0; i < PRESS_CYCLES; i++) cycle();
        fpga.reset = 0;
        sdram = sdram_of(settings);
    }

    Vtop fpga;
    Settings settings;
    std::optional<Sdram> sdram;
    SerialLine line;
    VideoCable cable;
    uint64_t cycles = 0;
};

void run_slice(Board& board) {
    board.line.exchange();
    for (int i = 0; i < SLICE; i++) board.cycle();
}

void obey(Board& board, char order) {
    if (order == PRESS_RESET) board.press_reset();
    if (order == RECORD || order == STOP_RECORDING) board.cable.recording = order == RECORD;
    if (order == RUN)
        for (double time = 0; time < RUN_NANOSECONDS; time += SLICE * board.settings.at("period"))
            run_slice(board);
    board.cable.flush();
}

void run(Board& board, int terminal) {
    for (;;) {
        pollfd waits[] = {{STDIN_FILENO, POLLIN, 0}, {terminal, POLLIN, 0}};
        poll(waits, 2, board.line.quiet_cycles() > IDLE_CYCLES ? IDLE_MILLISECONDS : 0);
        if (char order; waits[0].revents) {
            if (read(STDIN_FILENO, &order, 1) != 1) return;
            obey(board, order);
            (void)!write(STDOUT_FILENO, &order, 1);
        }
        run_slice(board);
    }
}

}  // namespace

int main(int count, char** arguments) {
    Settings settings = parse(count, arguments);
    Board board(settings);
    try {
        run(board, settings.at("terminal"));
    } catch (const SdramViolation& violation) {
        std::fprintf(stderr, "the SDRAM's data sheet was broken: %s\n", violation.what());
        return 1;
    }
    Sdram::Counts counts = board.sdram ? board.sdram->counts : Sdram::Counts{};
    std::printf("{\"cycles\": %" PRIu64 ", \"reads\": %" PRIu64 ", \"writes\": %" PRIu64
                ", \"activates\": %" PRIu64 ", \"refreshes\": %" PRIu64 ", \"leds\": %u}\n",
                board.cycles, counts.reads, counts.writes, counts.activates, counts.refreshes,
                unsigned{board.fpga.leds});
}
