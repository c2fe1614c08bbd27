"""Eddy as a PCIe card of a stock QEMU: `eddy qemu`. See docs/qemu.md.

QEMU's `x-pci-proxy-dev` sends each of the guest's accesses to this process, which answers as a card
would. The card is the GPU behind any transport, and a *bridge* that joins it to the bus.

The card, which trusts nothing that the guest gives it:

registers     the bridge's registers and errors, and their C header
card          `Card`: decodes an access, and keeps the bridge's status
config_space  what tells the guest which card this is, and where its BARs lie
gpu_port      the GPU's own registers, with the checks that its hardware leaves to a driver
dma           copies between the guest's RAM and device memory
guest_ram     the parts of QEMU's memory that DMA may reach

QEMU:

proxy         the messages on its socket, and the interrupt
command_line  what a user's command line needs to have the card
machine       starts it, and serves it until it ends

A small Linux guest:

packages      finds the system's QEMU, kernel, BusyBox and C compiler
program       builds C files and kernels into a program for it, with the driver in `driver/`
guest         packs those with `init.sh`, and boots them
demo/         the program of `eddy qemu demo`
"""
