# The commands that cuda-gdb has. They need a GDB with Python, and so come last.
python
import re

import gdb


def ask_eddy(question):
    gdb.parse_and_eval("warpSize").fetch_lazy()  # Tells Eddy which thread has the focus.
    return gdb.execute("monitor " + question, to_string=True)


class Cuda(gdb.Command):
    """Show or change the thread in focus.
Usage: cuda [block X,Y,Z] [thread X,Y,Z]
       cuda [core N] [warp N] [lane N]
What is left out stays as it is, and Y and Z are 0 unless given."""

    def invoke(self, words, from_tty):
        answer = ask_eddy("find " + words)
        found = re.fullmatch(r"Thread (\d+)\n(.*\n)", answer)
        if not found:
            raise gdb.GdbError(answer.strip())
        if re.search(r"\d", words):
            threads = gdb.selected_inferior().threads()
            [chosen] = (each for each in threads if int(found[1]) in each.ptid[1:])
            gdb.execute("thread %d" % chosen.num)
        else:
            gdb.write(found[2])


class InfoCuda(gdb.Command):
    """Show what the GPU is running.
Usage: info cuda kernels|blocks|warps|lanes|threads
`warps` has each warp's mask and where its other lanes wait, and `lanes` the warp in focus."""

    def invoke(self, words, from_tty):
        gdb.write(ask_eddy(words or "warps"))

    def complete(self, text, word):
        views = ("kernels", "blocks", "warps", "lanes", "threads")
        return [each for each in views if each.startswith(text)]


class Run(gdb.Command):
    """The program has started already, so this is `continue`."""

    def invoke(self, words, from_tty):
        try:
            gdb.execute("continue")
        except gdb.error as error:
            raise gdb.GdbError(str(error))


def watch_for_every_thread(command):
    """GDB ties `watch y[i]` to one thread, since `y` is a local, and would miss the others."""
    newest = gdb.breakpoints()[-1]
    expression, condition = newest.expression, newest.condition
    symbols = (gdb.lookup_symbol(name)[0] for name in re.findall(r"[A-Za-z_]\w*", expression))
    if expression.startswith("-l") or not any(each and each.needs_frame for each in symbols):
        return
    try:
        address = gdb.parse_and_eval(expression).address
    except gdb.error:
        return
    stacks = gdb.parse_and_eval("__eddy_stacks")
    if address is None or int(stacks[0]) <= int(address) % 2**32 < int(stacks[1]):
        return
    if int(address) >= 2**32:  # At each stop, GDB would warn that it has cut the address short.
        expression = "*(%s) %#x" % (address.type, int(address) % 2**32)
    newest.delete()
    gdb.write("Other threads can reach this memory too, so its address is watched instead.\n")
    gdb.execute("%s -location %s%s" % (command, expression, " if " + condition if condition else ""))


Cuda("cuda", gdb.COMMAND_RUNNING)
Run("run", gdb.COMMAND_RUNNING)
InfoCuda("info cuda", gdb.COMMAND_STATUS)
end

define hookpost-watch
  python watch_for_every_thread("watch")
end
define hookpost-rwatch
  python watch_for_every_thread("rwatch")
end
define hookpost-awatch
  python watch_for_every_thread("awatch")
end
