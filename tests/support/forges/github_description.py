"""Hold recorded exchanges against GitHub's OpenAPI description and GraphQL schema, which npm supplies."""

import json
import subprocess
import tarfile

from tests.support.tools import need

OPENAPI = ("@octokit/openapi@24.0.0", "package/generated/api.github.com.json")
GRAPHQL = ("@octokit/graphql-schema@16.0.0", "package/schema.graphql")


def download(package, member, folder):
    command = [need("npm"), "pack", "--silent", "--ignore-scripts", package]
    name = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()
    with tarfile.open(folder / name) as archive:
        return archive.extractfile(next(entry for entry in archive if entry.name == member)).read().decode()


def fits(path, template):
    given, wanted = path.split("/"), template.split("/")
    return len(given) == len(wanted) and all(a == b or b.startswith("{") for a, b in zip(given, wanted, strict=True))


class Description:
    def __init__(self, folder):
        import graphql

        self._validators = {}
        self._openapi = json.loads(download(*OPENAPI, folder))
        self._graphql = graphql.build_schema(download(*GRAPHQL, folder), assume_valid=True)

    def check(self, request, reply):
        if request.path == "/api/graphql":
            self._check_query(request.body, reply.body)
        elif request.path.startswith("/api/v3"):
            self._check_rest(request, reply)

    def _check_query(self, asked, answer):
        """Run over the stand-in's answer, the query must give that answer back."""
        import graphql

        result = graphql.graphql_sync(
            self._graphql,
            asked["query"],
            answer["data"],
            variable_values=asked["variables"],
            type_resolver=lambda *_: "User",
        )
        assert (result.errors, result.data) == (None, answer["data"])

    def _check_rest(self, request, reply):
        path, method = request.path.removeprefix("/api/v3"), request.method.lower()
        known = [
            template
            for template, methods in self._openapi["paths"].items()
            if method in methods and fits(path, template)
        ]
        assert known, f"GitHub has no {method} {path}"
        operation = self._openapi["paths"][min(known, key=lambda template: template.count("{"))][method]
        parameters = {entry["name"]: entry for entry in map(self._resolved, operation.get("parameters", ()))}
        for name, value in request.query.items():
            assert name in parameters, f"{path} takes no {name}"
            schema = self._resolved(parameters[name]["schema"])
            self._validate(int(value) if schema["type"] == "integer" else value, schema, whole=True)
        if request.body:
            self._validate(request.body, operation["requestBody"]["content"]["application/json"]["schema"], whole=True)
        if reply.status not in (401, 403):  # any route may give these, and few list them
            response = self._resolved(operation["responses"][str(reply.status)])
            if "content" in response and not isinstance(reply.body, bytes):
                self._validate(reply.body, response["content"]["application/json"]["schema"], whole=False)

    def _resolved(self, node):
        if "$ref" not in node:
            return node
        _, section, group, name = node["$ref"].split("/")
        return self._openapi[section][group][name]

    def _validate(self, value, schema, whole):
        import jsonschema

        key = (id(schema), whole)  # GitHub's schemas are large, and each serves many exchanges
        if key not in self._validators:
            self._validators[key] = jsonschema.Draft4Validator(self._strict(schema, whole))
        self._validators[key].validate(value)

    def _strict(self, schema, whole, depth=0):
        """Forbid unknown keys, or a misspelt one would pass. An answer may leave out what autofix does not read."""
        schema = self._resolved(schema)
        strict = {key: schema[key] for key in ("type", "enum", *(("required",) if whole else ())) if key in schema}
        if depth > 6:
            return strict
        if "properties" in schema:
            strict["properties"] = {name: self._strict(s, whole, depth + 1) for name, s in schema["properties"].items()}
            strict["additionalProperties"] = False
        if "items" in schema:
            strict["items"] = self._strict(schema["items"], whole, depth + 1)
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            strict["anyOf"] = [self._strict(choice, whole, depth + 1) for choice in choices]
        return {"anyOf": [strict, {"type": "null"}]} if schema.get("nullable") else strict
