"""CmdStan, its compiler, and the compiled Stan programs."""
