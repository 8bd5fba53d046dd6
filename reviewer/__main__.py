from reviewer.cli import main

main(prog_name="reviewer")
