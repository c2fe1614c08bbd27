#!/bin/busybox sh
# The guest's first process. ttyS0 has the kernel's log, ttyS1 is the user's, and ttyS2 takes the
# program's exit status. The kernel's command line gives `card` and `run`.
/bin/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev

# A driver in user space gives physical addresses to the card, so locked pages must not move.
echo 0 > /proc/sys/vm/compact_unevictable_allowed

for module in /modules/*; do insmod "$module"; done
echo "${card/:/ }" > /sys/bus/pci/drivers/uio_pci_generic/new_id

if [ "$run" = shell ]; then
    setsid sh -c 'exec sh -i < /dev/ttyS1 > /dev/ttyS1 2>&1'
    echo 0 > /dev/ttyS2
else
    stty -F /dev/ttyS1 -opost
    /program < /dev/null > /dev/ttyS1 2>&1
    echo $? > /dev/ttyS2
fi
poweroff -f
