from voxgym.cli import main

main(prog_name="voxgym")
