"""GitCode's routes, as its REST documentation gives them; the Actions routes are those that its CLI calls."""

import io
import zipfile

from tests.support.forges.server import Reply
from tests.support.forges.state import PAGE, StandIn, route

REPOSITORY = "/api/v5/repos/([^/]+/[^/]+)"
RUNS = "/api/v8/repos/([^/]+/[^/]+)/actions/runs"
STATES = {
    "passed": "COMPLETED",
    "failed": "FAILED",
    "running": "RUNNING",
    "needs_person": "PAUSED",
    "skipped": "IGNORED",
}


class GitCode(StandIn):
    """`pipeline_status` and `ci_state_passed` are what a CI other than Actions has reported for every pull request."""

    kind = "gitcode"
    pipeline_status, ci_state_passed = "", True

    def upload_link(self, repository, key, name):
        return f"{repository.url}/attachment/uploads/{key}/{name}"

    def listed(self, request, items):
        return Reply(self.page(request, items)[0], headers={"total_page": -(-len(items) // PAGE)})

    def show_comment(self, comment):
        shown = {"id": f"c{comment.id}", "body": comment.body, "user": {"login": comment.by}}
        if comment.path:
            position = {"start_new_line": comment.line, "end_new_line": comment.line}
            shown |= {"resolved": comment.resolved, "diff_file": comment.path, "diff_position": position}
        return shown

    def show_pull(self, path, pull):
        owner, name = pull.head.path.split("/")
        return {
            "number": pull.number,
            "html_url": f"{self.url}/{path}/merge_requests/{pull.number}",
            "title": pull.title,
            "body": pull.body,
            "state": "open" if pull.open else "closed",
            "merged_at": "",
            "draft": pull.draft,
            "base": {"ref": pull.base},
            "head": {"ref": pull.branch, "sha": pull.commit, "repo": {"path": name, "namespace": {"path": owner}}},
        }

    @route("GET", r"/[^/]+/[^/]+/attachment/uploads/(\w+)/[^/]+")
    def get_file(self, request, key):
        return self.files[key]

    @route("GET", "/api/v5/user")
    def get_user(self, request):
        return {"login": request.user}

    @route("GET", REPOSITORY)
    def get_repository(self, request, path):
        found = self.repositories[path]
        return {
            "full_name": path,
            "fork": bool(found.parent),
            "permission": {"push": self.may_write(request.user, found)},
        }

    @route("GET", f"{REPOSITORY}/collaborators/([^/]+)/permission")
    def get_permission(self, request, path, user):
        member = self.may_write(user, self.repositories[path])
        return {"login": user, "permission": "push"} if member else Reply({"error_message": "Not a member"}, 404)

    @route("POST", f"{REPOSITORY}/forks")
    def post_fork(self, request, path):
        if f"{request.user}/{path.split('/')[1]}" in self.repositories:
            return Reply({"error_message": "The path is taken"}, 409)
        return {"full_name": self.create_fork(request.user, path).path}

    @route("GET", f"{REPOSITORY}/issues")
    def get_issues(self, request, path):
        issues = self.labelled(request, self.repositories[path])
        shown = [{"number": str(issue.number), "labels": [{"name": name} for name in issue.labels]} for issue in issues]
        return self.listed(request, shown)

    @route("GET", rf"{REPOSITORY}/issues/(\d+)")
    def get_issue(self, request, path, number):
        issue, url = self.repositories[path].issues[int(number)], f"{self.url}/{path}/issues/{number}"
        return {"number": number, "html_url": url, "title": issue.title, "body": issue.body, "state": "open"}

    @route("GET", rf"{REPOSITORY}/(?:issues|pulls)/(\d+)/comments")
    def get_comments(self, request, path, number):
        return self.listed(request, list(map(self.show_comment, self.repositories[path].comments[int(number)])))

    @route("GET", f"{REPOSITORY}/pulls")
    def get_pulls(self, request, path):
        pulls = [
            pull for pull in self.repositories[path].pulls.values() if pull.open or request.query["state"] == "all"
        ]
        status = {"pipeline_status": self.pipeline_status}
        return self.listed(request, [self.show_pull(path, pull) | status for pull in pulls])

    @route("POST", f"{REPOSITORY}/pulls")
    def post_pull(self, request, path):
        fields = {"draft": False, **request.body}
        head, _, branch = fields.pop("head").rpartition(":")
        pull = self.create_pull(self.repositories[path], self.repositories[head or path], branch, **fields)
        return {"number": pull.number} if pull else Reply({"error_message": "Another open merge request"}, 409)

    @route("GET", rf"{REPOSITORY}/pulls/(\d+)")
    def get_pull(self, request, path, number):
        gates = {"mergeable_state": {"ci_state_passed": self.ci_state_passed}}
        return self.show_pull(path, self.repositories[path].pulls[int(number)]) | gates

    @route("PATCH", rf"{REPOSITORY}/pulls/(\d+)")
    def patch_pull(self, request, path, number):
        self.repositories[path].pulls[int(number)].body = request.body["body"]
        return request.body

    @route("GET", RUNS)
    def get_runs(self, request, path):
        runs = [
            {
                "workflow_run_id": str(check.id),
                "workflow_id": check.name,
                "workflow_name": check.name,
                "run_number": check.id,
                "event": "Push",
                "head_sha": check.commit,
                "status": STATES[check.state],
            }
            for check in self.checks_with()
        ]
        return {"total_count": len(runs), "workflow_runs": self.page(request, runs)[0]}

    @route("GET", rf"{RUNS}/(\d+)")
    def get_run(self, request, path, run):
        jobs = [{"id": run, "name": "job", "status": STATES[c.state]} for c in self.checks_with(id=run)]
        return {"stages": [{"jobs": jobs}]}

    @route("GET", rf"{RUNS}/\d+/jobs/(\d+)/download_log")
    def get_log(self, request, path, job):
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("0_checkout.log", "checked out\n")
            archive.writestr("1_test.log", self.checks_with(id=job)[0].log)
        return content.getvalue()
