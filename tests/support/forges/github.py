"""GitHub Enterprise Server's routes. github_description.py holds them against GitHub's own description."""

from tests.support.forges.server import Reply
from tests.support.forges.state import StandIn, route

REPOSITORY = "/api/v3/repos/([^/]+/[^/]+)"
STATES = {
    "passed": {"status": "completed", "conclusion": "success"},
    "failed": {"status": "completed", "conclusion": "failure"},
    "skipped": {"status": "completed", "conclusion": "skipped"},
    "needs_person": {"status": "completed", "conclusion": "action_required"},
    "running": {"status": "in_progress", "conclusion": None},
}


class GitHub(StandIn):
    """A check is a workflow run, unless its name starts with `app` (a check run) or `status` (a commit status)."""

    kind = "github"

    def upload_link(self, repository, key, name):
        place = "assets" if name.endswith(".png") else "files"
        return f"{self.url}/user-attachments/{place}/{key}/{name}"

    def listed(self, request, items, key=None):
        page, more = self.page(request, items)
        link = {"Link": f'<{self.url}{request.path}?page={int(request.query["page"]) + 1}>; rel="next"'}
        return Reply({"total_count": len(items), key: page} if key else page, headers=link if more else {})

    def show_pull(self, path, pull):
        return {
            "number": pull.number,
            "html_url": f"{self.url}/{path}/pull/{pull.number}",
            "title": pull.title,
            "body": pull.body,
            "state": "open" if pull.open else "closed",
            "merged_at": None,
            "draft": pull.draft,
            "base": {"ref": pull.base},
            "head": {"ref": pull.branch, "sha": pull.commit, "repo": {"full_name": pull.head.path}},
        }

    def show_check(self, check):
        return {"id": check.id, "name": check.name, "html_url": f"{self.url}/checks/{check.id}", **STATES[check.state]}

    @route("GET", "/user-attachments/files/([^/]+)/[^/]+")
    def get_file(self, request, key):
        return self.files[key]

    @route("GET", "/user-attachments/assets/([^/]+)/[^/]+")
    def get_picture(self, request, key):
        """As python-github-backup#477 found for a private repository and a fine-grained token."""
        return self.files[key] if request.query == {"jwt": "signed", "v": "1"} else Reply({"message": "Not Found"}, 404)

    @route("POST", "/api/v3/markdown")
    def post_markdown(self, request):
        is_known = request.body["mode"] == "gfm" and request.body["context"] in self.repositories
        url = request.body["text"].partition("(")[2].rstrip(")") + "?jwt=signed&amp;v=1" * is_known
        return f'<p><a href="{url}"><img src="{url}" alt=""></a></p>'.encode()

    @route("GET", "/api/v3/user")
    def get_user(self, request):
        return {"login": request.user}

    @route("GET", REPOSITORY)
    def get_repository(self, request, path):
        return {"full_name": path, "permissions": {"push": self.may_write(request.user, self.repositories[path])}}

    @route("GET", f"{REPOSITORY}/collaborators/([^/]+)/permission")
    def get_permission(self, request, path, user):
        if not self.may_write(request.user, self.repositories[path]):
            return Reply({"message": "Must have push access to view collaborator permission."}, 403)
        return {"permission": "write" if self.may_write(user, self.repositories[path]) else "read"}

    @route("GET", f"{REPOSITORY}/assignees")
    def get_assignees(self, request, path):
        users = [{"login": user} for user in self.tokens if self.may_write(user, self.repositories[path])]
        return self.listed(request, users)

    @route("POST", f"{REPOSITORY}/forks")
    def post_fork(self, request, path):
        return Reply({"full_name": self.create_fork(request.user, path).path}, 202)

    @route("GET", f"{REPOSITORY}/issues")
    def get_issues(self, request, path):
        issues = self.labelled(request, self.repositories[path])
        shown = [{"number": issue.number, "labels": [{"name": name} for name in issue.labels]} for issue in issues]
        return self.listed(request, shown)

    @route("GET", rf"{REPOSITORY}/issues/(\d+)")
    def get_issue(self, request, path, number):
        issue = self.repositories[path].issues[int(number)]
        url = f"{self.url}/{path}/issues/{number}"
        return {"number": issue.number, "html_url": url, "title": issue.title, "body": issue.body, "state": "open"}

    @route("GET", rf"{REPOSITORY}/issues/(\d+)/comments")
    def get_comments(self, request, path, number):
        comments = [c for c in self.repositories[path].comments[int(number)] if not c.path]
        return self.listed(request, [{"id": c.id, "body": c.body, "user": {"login": c.by}} for c in comments])

    @route("GET", f"{REPOSITORY}/pulls")
    def get_pulls(self, request, path):
        pulls = [
            self.show_pull(path, pull)
            for pull in self.repositories[path].pulls.values()
            if request.query.get("head") in (None, f"{pull.head.path.split('/')[0]}:{pull.branch}")
            and (pull.open or request.query.get("state") == "all")
        ]
        return self.listed(request, pulls)

    @route("POST", f"{REPOSITORY}/pulls")
    def post_pull(self, request, path):
        fields = {"draft": False, **request.body}
        owner, _, branch = fields.pop("head").rpartition(":")
        head = self.repositories[f"{owner}/{path.split('/')[1]}" if owner else path]
        if pull := self.create_pull(self.repositories[path], head, branch, **fields):
            return Reply(self.show_pull(path, pull), 201)
        error = {"resource": "PullRequest", "code": "custom", "message": "A pull request already exists."}
        return Reply({"message": "Validation Failed", "errors": [error]}, 422)

    @route("GET", rf"{REPOSITORY}/pulls/(\d+)")
    def get_pull(self, request, path, number):
        return self.show_pull(path, self.repositories[path].pulls[int(number)])

    @route("PATCH", rf"{REPOSITORY}/pulls/(\d+)")
    def patch_pull(self, request, path, number):
        self.repositories[path].pulls[int(number)].body = request.body["body"]
        return self.get_pull(request, path, number)

    @route("GET", rf"{REPOSITORY}/pulls/(\d+)/reviews")
    def get_reviews(self, request, path, number):
        inline = [c for c in self.repositories[path].comments[int(number)] if c.path]
        reviews = [{"id": c.id, "body": "", "state": "COMMENTED", "user": {"login": c.by}} for c in inline]
        return self.listed(request, reviews)

    @route("POST", "/api/graphql")
    def post_query(self, request):
        asked = request.body["variables"]
        inline = [c for c in self.repositories[f"{asked['owner']}/{asked['name']}"].comments[asked["number"]] if c.path]
        index = int(asked["after"] or 0)
        threads = [
            {
                "isResolved": c.resolved,
                "path": c.path,
                "line": c.line,
                "comments": {
                    "nodes": [{"id": f"C{c.id}", "body": c.body, "state": "SUBMITTED", "author": {"login": c.by}}]
                },
            }
            for c in inline[index : index + 1]
        ]
        page = {"pageInfo": {"hasNextPage": index + 1 < len(inline), "endCursor": str(index + 1)}, "nodes": threads}
        return {"data": {"repository": {"pullRequest": {"reviewThreads": page}}}}

    @route("GET", f"{REPOSITORY}/actions/runs")
    def get_runs(self, request, path):
        checks = [
            c for c in self.checks[request.query["head_sha"]].values() if not c.name.startswith(("app", "status"))
        ]
        runs = [{**self.show_check(check), "workflow_id": check.id, "event": "pull_request"} for check in checks]
        return self.listed(request, runs, "workflow_runs")

    @route("GET", rf"{REPOSITORY}/actions/runs/(\d+)/jobs")
    def get_jobs(self, request, path, run):
        return self.listed(request, [self.show_check(check) for check in self.checks_with(id=run)], "jobs")

    @route("GET", rf"{REPOSITORY}/actions/jobs/(\d+)/logs")
    def get_log(self, request, path, job):
        lines = [*self.checks_with(id=job)[0].log.splitlines(), "##[error]Exit code 1.", "Post job cleanup.", "tidying"]
        self.files[job] = "".join(f"2026-01-02T03:04:05.0000000Z {line}\n" for line in lines).encode()
        return Reply(b"", 302, {"Location": f"{self.url}/user-attachments/files/{job}/log"})

    @route("GET", rf"{REPOSITORY}/commits/(\w+)/check-runs")
    def get_check_runs(self, request, path, commit):
        runs = [
            {
                **self.show_check(check),
                "app": {"slug": "other" if check.name.startswith("app") else "github-actions"},
                "output": {"title": None, "summary": check.log, "text": None},
            }
            for check in self.checks[commit].values()
            if not check.name.startswith("status") and check.state != "needs_person"
        ]
        return self.listed(request, runs, "check_runs")

    @route("GET", rf"{REPOSITORY}/commits/(\w+)/status")
    def get_statuses(self, request, path, commit):
        states = {"passed": "success", "failed": "failure", "running": "pending"}
        statuses = [
            {"context": check.name, "state": states[check.state], "target_url": None, "description": None}
            for check in self.checks[commit].values()
            if check.name.startswith("status")
        ]
        return self.listed(request, statuses, "statuses")
