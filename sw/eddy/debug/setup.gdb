# What GDB must know before it connects to Eddy.

# Modules are libraries, in files on this machine, and may come with a later launch.
set sysroot
set breakpoint pending on
set breakpoint always-inserted on
set may-call-functions off
set print thread-events off

# A step of one thread moves the others of its warp, whose registers GDB would keep.
define hook-stop
  maintenance flush register-cache
  if $_thread
    set scheduler-locking step
  end
end

# These stay with the thread, as `step` and `next` do.
define hook-finish
  if $_thread
    set scheduler-locking on
  end
end
define hook-until
  if $_thread
    set scheduler-locking on
  end
end
define hook-advance
  if $_thread
    set scheduler-locking on
  end
end
define hook-continue
  if $_thread
    set scheduler-locking step
  end
end
