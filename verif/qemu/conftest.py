from verif.host.conftest import command

__all__ = ["command"]
