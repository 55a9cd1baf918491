"""What every stand-in remembers, and how a request finds its route."""

import itertools
import re
import secrets
from collections import defaultdict
from types import SimpleNamespace as Record
from urllib.parse import unquote

from autofix.contracts.forges import ForgeSite, Repository
from tests.support.forges.server import Reply, Server
from tests.support.gitea import USERS

PAGE = 3
WRITERS = USERS[:2]


def route(method, pattern):
    def mark(function):
        function.route = (method, re.compile(pattern))
        return function

    return mark


class StandIn(Server):
    kind: str

    def __init__(self):
        super().__init__(self._answer)
        self.site = ForgeSite(kind=self.kind, url=self.url)
        self.tokens = {user: secrets.token_hex(20) for user in USERS}
        self.ids = itertools.count(1)
        self.repositories = {}
        self.checks = defaultdict(dict)
        self.files = {}

    def _answer(self, request):
        users = {f"Bearer {token}": user for user, token in self.tokens.items()}
        request.user = users.get(request.headers.get("authorization"))
        if "authorization" in request.headers and not request.user:
            return Reply({"message": "Bad credentials"}, 401)
        for handler in vars(type(self)).values():
            method, pattern = getattr(handler, "route", (None, None))
            if method == request.method and (found := pattern.fullmatch(request.path)):
                try:
                    answer = handler(self, request, *map(unquote, found.groups()))
                except LookupError:
                    break
                return answer if isinstance(answer, Reply) else Reply(answer)
        return Reply({"message": "Not Found"}, 404)

    def page(self, request, items):
        """One page of a list, and whether another follows."""
        end = int(request.query.get("page", 1)) * PAGE
        return items[end - PAGE : end], end < len(items)

    def may_write(self, user, repository):
        return user == repository.path.split("/")[0] or (user in WRITERS and not repository.parent)

    def create(self, path, parent=None):
        record = Record(id=next(self.ids), path=path, parent=parent, branches={}, issues={}, pulls={})
        record.comments = defaultdict(list)
        return self.repositories.setdefault(path, record)

    def create_fork(self, user, path):
        return self.create(f"{user}/{path.split('/')[-1]}", parent=self.repositories[path])

    def create_pull(self, base, head, branch, /, **fields):
        """None if the branch has an open one."""
        if any((pull.head, pull.branch, pull.open) == (head, branch, True) for pull in base.pulls.values()):
            return None
        pull = Record(
            number=next(self.ids), head=head, branch=branch, commit=head.branches[branch], open=True, **fields
        )
        base.pulls[pull.number] = pull
        return pull

    def checks_with(self, **fields):
        checks = (check for checks in self.checks.values() for check in checks.values())
        return [check for check in checks if all(str(getattr(check, key)) == fields[key] for key in fields)]

    def add_repository(self):
        return Repository(site=self.site, path=self.create(f"maintainer/project-{next(self.ids)}").path)

    def add_branch(self, repository, branch, workflow=False):
        return self.repositories[repository.path].branches.setdefault(branch, secrets.token_hex(20))

    def add_issue(self, repository, title, body):
        number = next(self.ids)
        self.repositories[repository.path].issues[number] = Record(number=number, title=title, body=body, labels=[])
        return number

    def add_label(self, repository, number, name):
        self.repositories[repository.path].issues[number].labels.append(name)

    def labelled(self, request, repository):
        return [issue for issue in repository.issues.values() if request.query["labels"] in issue.labels]

    def add_comment(self, repository, number, body, by="maintainer"):
        self.add_review_comment(repository, number, body, by, path=None, line=None)

    def add_review_comment(self, repository, number, body, by, path="app.py", line=1, resolved=False):
        comment = Record(id=next(self.ids), body=body, by=by, path=path, line=line, resolved=resolved)
        self.repositories[repository.path].comments[number].append(comment)

    def attach(self, repository, number, name, content):
        key = secrets.token_hex(16)
        self.files[key] = content
        self.add_comment(repository, number, f"![{name}]({self.upload_link(repository, key, name)})")

    def pulls(self, repository):
        return list(self.repositories[repository.path].pulls.values())

    def close_pull(self, repository, number):
        self.repositories[repository.path].pulls[number].open = False

    def set_check(self, repository, commit, name, state, log=""):
        self.checks[commit][name] = Record(id=next(self.ids), commit=commit, name=name, state=state, log=log)

    def fail_job(self, repository, pull, log):
        self.set_check(repository, pull.head_commit, "unit", "failed", log)
