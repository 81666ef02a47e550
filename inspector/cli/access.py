"""`inspector access`: the accounts of the page and the REST API."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer()
access = typer.Typer(help="Manage who may use the page and the API.", no_args_is_help=True)
app.add_typer(access, name="access")

Name = Annotated[str, typer.Argument(help="The person or system, as the audit log will show it.")]
File = Annotated[Path, typer.Option(help="The file that `web.credentials` names.")]


@access.command()
def add(
    name: Name,
    file: File,
    role: Annotated[
        Literal["viewer", "operator", "maintainer"] | None,
        typer.Option(help="A new account is an operator; an existing one keeps its role."),
    ] = None,
    token: Annotated[
        bool, typer.Option("--token", help="Print a token instead of asking for a password.")
    ] = False,
) -> None:
    """Add an account or replace its secret. A running station follows at once."""
    from inspector.settings import validate
    from inspector.web.credentials import Account, Credentials, hash_password, new_token

    credentials = Credentials.load(file) if file.exists() else Credentials()
    known = credentials.named(name)
    shown, secret = new_token() if token else (None, hash_password(_ask_password()))
    chosen = role or (known.role if known else "operator")
    account = validate(Account, {"name": name.strip(), "role": chosen, "secret": secret}, file)
    Credentials(accounts=(*credentials.without(name).accounts, account)).save(file)
    print(f"{file}: {'updated' if known else 'added'} {account.name} ({chosen})", file=sys.stderr)
    if shown:
        print(shown)


@access.command()
def remove(name: Name, file: File) -> None:
    """Remove an account, which ends its sessions."""
    from inspector.errors import UnusableError
    from inspector.web.credentials import Credentials

    credentials = Credentials.load(file)
    if not credentials.named(name):
        raise UnusableError(f"{file}: no account {name!r}; see `inspector access list`")
    credentials.without(name).save(file)


@access.command("list")
def list_accounts(file: File) -> None:
    """Print each account's name, role and kind of secret."""
    from inspector.web.credentials import Credentials

    for account in Credentials.load(file).accounts:
        print(account.name, account.role, "token" if account.uses_token else "password", sep="\t")


def _ask_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
