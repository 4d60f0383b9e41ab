from irt_core.cli import main

main(prog_name="irt-workbench")
