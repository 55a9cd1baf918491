"""GitLab's routes, as its REST documentation gives them."""

from tests.support.forges.server import Reply
from tests.support.forges.state import StandIn, route

PROJECT = "/api/v4/projects/([^/]+)"
STATES = {"failed": "failed", "running": "running", "needs_person": "manual", "passed": "success", "skipped": "skipped"}


class GitLab(StandIn):
    """A commit's checks are the jobs of one merged-results pipeline."""

    kind = "gitlab"

    def upload_link(self, repository, key, name):
        return f"/uploads/{key}/{name}"

    def add_repository(self):
        repository = super().add_repository()
        nested = self.create(repository.path.replace("/", "/group/"))
        return repository.model_copy(update={"path": nested.path})

    def project(self, key):
        return self.repositories.get(key) or {str(found.id): found for found in self.repositories.values()}[key]

    def listed(self, request, items):
        page, more = self.page(request, items)
        return Reply(page, headers={"X-Next-Page": int(request.query["page"]) + 1 if more else ""})

    def show_project(self, project):
        return {"id": project.id, "path_with_namespace": project.path}

    def show_user(self, user):
        return {"id": list(self.tokens).index(user), "username": user}

    def show_note(self, note):
        shown = {"id": note.id, "body": note.body, "author": self.show_user(note.by), "system": False}
        if note.path:
            shown |= {"resolved": note.resolved, "position": {"new_path": note.path, "new_line": note.line}}
        return shown

    def show_pull(self, project, pull):
        return {
            "iid": pull.number,
            "web_url": f"{self.url}/{project.path}/-/merge_requests/{pull.number}",
            "title": pull.title,
            "description": pull.body,
            "state": "opened" if pull.open else "closed",
            "draft": pull.title.startswith("Draft:"),
            "target_branch": pull.base,
            "source_branch": pull.branch,
            "source_project_id": pull.head.id,
            "sha": pull.commit,
        }

    @route("GET", "/api/v4/user")
    def get_user(self, request):
        return self.show_user(request.user)

    @route("GET", "/api/v4/users")
    def get_users(self, request):
        return [self.show_user(user) for user in self.tokens if user == request.query["username"]]

    @route("GET", PROJECT)
    def get_project(self, request, key):
        return self.show_project(self.project(key))

    @route("GET", rf"{PROJECT}/members/all/(\d+)")
    def get_member(self, request, key, user):
        member = self.may_write(list(self.tokens)[int(user)], self.project(key))
        return {"access_level": 30} if member else Reply({"message": "404 Not found"}, 404)

    @route("GET", rf"{PROJECT}/uploads/(\w+)/[^/]+")
    def get_file(self, request, key, secret):
        return self.files[secret]

    @route("GET", f"{PROJECT}/forks")
    def get_forks(self, request, key):
        forks = [fork for fork in self.repositories.values() if fork.parent is self.project(key)]
        owned = [fork for fork in forks if self.may_write(request.user, fork) or "owned" not in request.query]
        return self.listed(request, list(map(self.show_project, owned)))

    @route("POST", f"{PROJECT}/fork")
    def post_fork(self, request, key):
        if f"{request.user}/{key.split('/')[-1]}" in self.repositories:
            return Reply({"message": {"name": ["has already been taken"]}}, 409)
        return Reply(self.show_project(self.create_fork(request.user, key)), 201)

    @route("GET", f"{PROJECT}/issues")
    def get_issues(self, request, key):
        shown = [{"iid": issue.number, "confidential": False} for issue in self.labelled(request, self.project(key))]
        return self.listed(request, [*shown, {"iid": 0, "confidential": True}])

    @route("GET", rf"{PROJECT}/issues/(\d+)")
    def get_issue(self, request, key, number):
        issue, url = self.project(key).issues[int(number)], f"{self.url}/{key}/-/issues/{number}"
        return {"iid": issue.number, "web_url": url, "title": issue.title, "description": issue.body, "state": "opened"}

    @route("GET", rf"{PROJECT}/issues/(\d+)/notes")
    def get_notes(self, request, key, number):
        if not request.user:
            return Reply({"message": "401 Unauthorized"}, 401)
        notes = list(map(self.show_note, self.project(key).comments[int(number)]))
        notes += [{**note, mark: True} for note in notes[:1] for mark in ("system", "internal", "confidential")]
        return self.listed(request, notes if request.query.get("sort") == "asc" else notes[::-1])

    @route("GET", f"{PROJECT}/merge_requests")
    def get_pulls(self, request, key):
        project = self.project(key)
        pulls = [pull for pull in project.pulls.values() if request.query.get("source_branch") in (None, pull.branch)]
        pulls = [pull for pull in pulls if pull.open or request.query["state"] != "opened"]
        return self.listed(request, [self.show_pull(project, pull) for pull in pulls])

    @route("POST", f"{PROJECT}/merge_requests")
    def post_pull(self, request, key):
        asked = request.body
        target = self.project(str(asked.get("target_project_id", key)))
        fields = {"title": asked["title"], "body": asked["description"], "base": asked["target_branch"]}
        if pull := self.create_pull(target, self.project(key), asked["source_branch"], **fields):
            return Reply(self.show_pull(target, pull), 201)
        return Reply({"message": ["Another open merge request already exists for this source branch"]}, 409)

    @route("GET", rf"{PROJECT}/merge_requests/(\d+)")
    def get_pull(self, request, key, number):
        pull = self.project(key).pulls[int(number)]
        states = {check.state for check in self.checks[pull.commit].values()}
        pipeline = {
            "id": pull.number,
            "project_id": self.project(key).id,
            "sha": pull.commit[::-1],
            "ref": f"refs/merge-requests/{number}/merge",
            "status": next((STATES[state] for state in STATES if state in states), None),
            "web_url": f"{self.url}/{key}/-/pipelines/{pull.number}",
        }
        return {**self.show_pull(self.project(key), pull), "head_pipeline": pipeline if states else None}

    @route("PUT", rf"{PROJECT}/merge_requests/(\d+)")
    def put_pull(self, request, key, number):
        self.project(key).pulls[int(number)].body = request.body["description"]
        return self.get_pull(request, key, number)

    @route("GET", rf"{PROJECT}/merge_requests/(\d+)/discussions")
    def get_discussions(self, request, key, number):
        return self.listed(request, [{"notes": [self.show_note(c)]} for c in self.project(key).comments[int(number)]])

    @route("GET", rf"{PROJECT}/repository/commits/(\w+)")
    def get_merge_commit(self, request, key, commit):
        return {"id": commit, "parent_ids": ["0" * 40, commit[::-1]]}

    @route("GET", rf"{PROJECT}/pipelines/(\d+)/jobs")
    def get_jobs(self, request, key, pipeline):
        jobs = [
            {"id": c.id, "name": c.name, "status": STATES[c.state], "allow_failure": False, "web_url": f"{self.url}/j"}
            for c in self.checks[self.project(key).pulls[int(pipeline)].commit].values()
        ]
        return self.listed(request, [*jobs, {**jobs[0], "name": "optional", "status": "failed", "allow_failure": True}])

    @route("GET", rf"{PROJECT}/pipelines/(\d+)/bridges")
    def get_bridges(self, request, key, pipeline):
        """As before GitLab 19.2, there is no `trigger_jobs`."""
        return self.listed(request, [])

    @route("GET", rf"{PROJECT}/jobs/(\d+)/trace")
    def get_log(self, request, key, job):
        log = self.checks_with(id=job)[0].log
        return f"section_start:1:step_script\r\x1b[0K{log}\nsection_end:2:step_script\r\x1b[0K\n".encode()
