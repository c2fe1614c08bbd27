// The far end of the video pins. It only records them: monitor.py makes sense of the levels.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

class VideoCable {
  public:
    // A board with no video has no `bits_per_step`.
    VideoCable(int descriptor, double bits_per_step)
        : descriptor_(descriptor), bits_per_step_(bits_per_step) {}

    bool recording = false;

    // Lets a step of time pass, and gives the number of bits that begin in it.
    int bits_due() {
        int bits = int(owed_ += bits_per_step_);
        owed_ -= bits;
        return bits;
    }

    // The level of each channel during one bit becomes a byte of the file.
    void carry(uint8_t channels) {
        if (!recording) return;
        unwritten_.push_back(channels);
        if (unwritten_.size() >= BUFFER_BYTES) flush();
    }

    void flush() {
        if (write(descriptor_, unwritten_.data(), unwritten_.size()) != ssize_t(unwritten_.size())) {
            std::fputs("cannot record the video pins: is the temporary folder full?\n", stderr);
            std::exit(1);
        }
        unwritten_.clear();
    }

  private:
    static constexpr size_t BUFFER_BYTES = 1 << 16;

    int descriptor_;
    double bits_per_step_, owed_ = 0;
    std::vector<uint8_t> unwritten_;
};
