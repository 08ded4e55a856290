import click
@click.command("recipes")
def command(): pass
