from satchel.cli.main import script

script()
