from alm.cli import run

run()
