import click
@click.command("predict")
def command(): pass
