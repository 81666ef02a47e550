"""Who may use the station: a TOML file of accounts, which holds only hashes of their secrets."""

import hashlib
import hmac
import os
import secrets
import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Self
from unicodedata import normalize

import tomli_w
from pydantic import AfterValidator, Field, field_validator

from inspector.errors import UnusableError
from inspector.settings import Settings, read_toml, validate

FORMAT_VERSION = 1
MIN_PASSWORD_LENGTH = 10
MAX_PASSWORD_LENGTH = 200
MAX_NAME_LENGTH = 60


class Role(StrEnum):
    """Each role may do all that those before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    MAINTAINER = "maintainer"

    def covers(self, needed: "Role") -> bool:
        order = list(Role)
        return order.index(self) >= order.index(needed)


def _scrypt(password: str, salt: bytes) -> str:
    # 16 MiB and five passes: one of OWASP's settings, chosen for its small memory.
    typed = normalize("NFKC", password).encode()
    return hashlib.scrypt(typed, salt=salt, n=2**14, r=8, p=5, dklen=32).hex()


def _digest(token: str) -> str:
    # A token is 256 random bits, so a fast hash is enough and each request stays cheap.
    return hashlib.sha256(token.encode()).hexdigest()


def _plain(name: str) -> str:
    if not (name.strip() and name.isprintable()):
        raise ValueError("give a name of printable characters")
    return name


def _folded(name: str) -> str:
    # Tablets capitalise the first letter and add a space after a word.
    return normalize("NFKC", name).strip().casefold()


class Account(Settings):
    name: Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(_plain)]
    role: Role
    secret: str = Field(pattern=r"^(scrypt:[0-9a-f]{32}|sha256):[0-9a-f]{64}$", repr=False)

    @property
    def uses_token(self) -> bool:
        return self.secret.startswith("sha256:")


def hash_password(password: str) -> str:
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise UnusableError(
            f"the password has {len(password)} characters; "
            f"use {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH}"
        )
    salt = secrets.token_bytes(16)
    return f"scrypt:{salt.hex()}:{_scrypt(password, salt)}"


def new_token() -> tuple[str, str]:
    """A token, and the hash to store."""
    token = f"insp_{secrets.token_urlsafe(32)}"
    return token, f"sha256:{_digest(token)}"


class Credentials(Settings):
    version: int = FORMAT_VERSION
    accounts: tuple[Account, ...] = ()

    @field_validator("version")
    @classmethod
    def _known(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError("written by a newer release; upgrade inspector")
        return version

    @field_validator("accounts")
    @classmethod
    def _distinct(cls, accounts: tuple[Account, ...]) -> tuple[Account, ...]:
        names = [_folded(account.name) for account in accounts]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]!r} is listed twice; remove one")
        return accounts

    @classmethod
    def load(cls, path: Path) -> Self:
        return validate(cls, read_toml(path), path)

    def save(self, path: Path) -> None:
        """Replace the file in one step. A new file is private; an old one keeps its access."""
        try:
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                draft = Path(folder, path.name)
                draft.touch(mode=0o600)
                draft.write_text(tomli_w.dumps(self.model_dump(mode="json")), encoding="utf-8")
                if path.exists():
                    old = path.stat()
                    os.chown(draft, old.st_uid, old.st_gid)
                    draft.chmod(old.st_mode)
                draft.replace(path)
        except OSError as error:
            raise UnusableError(f"{path}: cannot be written: {error.strerror}") from error

    def named(self, name: str) -> Account | None:
        return next((a for a in self.accounts if _folded(a.name) == _folded(name)), None)

    def without(self, name: str) -> "Credentials":
        gone = self.named(name)
        return Credentials(accounts=tuple(a for a in self.accounts if a is not gone))

    def by_token(self, token: str) -> Account | None:
        secret = f"sha256:{_digest(token)}"
        return next((a for a in self.accounts if hmac.compare_digest(a.secret, secret)), None)

    def by_password(self, name: str, password: str) -> Account | None:
        """The named account, if this is its password or token."""
        account = self.named(name)
        if account is None or account.uses_token:
            return account if account is self.by_token(password) else None
        _, salt, expected = account.secret.split(":")
        matches = hmac.compare_digest(_scrypt(password, bytes.fromhex(salt)), expected)
        return account if matches else None
