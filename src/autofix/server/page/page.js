// Everything from the server is other people's text: it only ever becomes a text node.
const POLL_MS = 1500;
const $ = (id) => document.getElementById(id);
const selectedId = () => encodeURIComponent(location.hash.slice(1));
const drawn = new Map();
let csrfToken = null;
let shown = null;
let isOffline = false;

function element(name, className, ...children) {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...children);
  return made;
}

function link(text, url) {
  if (!/^https?:\/\//.test(url ?? "")) return "";
  return Object.assign(element("a", "", text), { href: url, target: "_blank", rel: "noreferrer" });
}

// Drawing what has not changed would drop the reader's selection and focus.
function draw(id, data, children) {
  const key = JSON.stringify(data);
  if (drawn.get(id) !== key) $(id).replaceChildren(...children());
  drawn.set(id, key);
}

function write(id, text) {
  draw(id, text, () => [text]);
  $(id).hidden = !text;
}

async function request(path, body) {
  const post = { method: "POST", body: JSON.stringify(body), headers: { "X-CSRF-Token": csrfToken } };
  const response = await fetch(path, body ? post : {});
  const answer = await response.json().catch(() => null);
  if (response.status === 401) csrfToken = null;
  if (!response.ok) throw new Error(answer?.error?.message ?? `The server answered ${response.status}.`);
  return answer;
}

function statusOf(job) {
  if (job.needsApproval) return ["needs approval", "amber"];
  if (job.isVoid) return [job.stage, "quiet"];
  if (job.state === "ended" && job.verdict) return [job.verdict, { proven: "green", tested: "green", rejected: "red" }[job.verdict] ?? "amber"];
  return [job.state, { running: "blue", blocked: "red" }[job.state] ?? "quiet"];
}

function badge(job) {
  const [label, colour] = statusOf(job);
  return element("span", `badge ${colour}`, label.replaceAll("_", " "));
}

function row(job) {
  const place = element("small", "quiet", job.source.split("/").slice(-2).join("/"));
  const entry = Object.assign(element("a", "", element("b", "", job.title), badge(job), place), { href: `#${job.jobId}` });
  if (job.jobId === selectedId()) entry.ariaCurrent = "page";
  return element("li", "", entry);
}

function showJobs(jobs) {
  draw("jobs", [jobs, selectedId()], () => jobs.map(row));
  $("empty").hidden = jobs.length > 0;
  const count = (test) => jobs.filter(test).length;
  write("counts", `${count((job) => job.state === "running")} running, ${count((job) => job.needsApproval)} to approve`);
}

function diffLine(line) {
  return element("span", { "+": "green", "-": "red", "@": "blue" }[line[0]] ?? "", `${line}\n`);
}

function entry({ at, type, text }) {
  return element("li", type === "agent" ? "quiet" : "", element("time", "quiet", new Date(at).toLocaleTimeString()), text);
}

function showJob(job) {
  if (job?.jobId !== shown?.jobId) $("feedback").value = "";
  shown = job;
  $("job").hidden = !job;
  if (!job) return;
  write("title", job.title);
  write("message", job.message ?? "");
  write("issue", job.issue);
  const facts = [job.jobId, job.stage?.replaceAll("_", " "), job.costUsd && `$${job.costUsd.toFixed(2)}`].filter(Boolean);
  draw("facts", [facts, statusOf(job), job.issueUrl, job.pullRequestUrl], () => [
    badge(job),
    ...facts.map((fact) => element("span", "quiet", fact)),
    link("Issue", job.issueUrl),
    link("Pull request", job.pullRequestUrl),
  ]);
  $("approval").hidden = !job.approval;
  draw("summary", job.approval, () => job.approval?.summary.split("\n").map(diffLine) ?? []);
  $("steer").hidden = job.isVoid;
  $("resume").hidden = job.state !== "blocked";
  $("cancel").hidden = job.state === "ended";
  const list = $("transcript");
  const follows = list.scrollTop + list.clientHeight >= list.scrollHeight - 8;
  draw("transcript", job.transcript, () => job.transcript.map(entry));
  if (follows) list.scrollTop = list.scrollHeight;
  $("proof").hidden = !job.reportVersion;
  const report = `api/jobs/${job.jobId}/report?version=${job.reportVersion}`;
  if (job.reportVersion && $("report").getAttribute("src") !== report) $("report").src = report;
}

async function refresh() {
  try {
    if (csrfToken) {
      const id = selectedId();
      showJobs((await request("api/jobs")).jobs);
      const job = id ? await request(`api/jobs/${id}`) : null;
      if (id === selectedId()) showJob(job);
    }
    if (isOffline) write("problem", "");
    isOffline = false;
  } catch (error) {
    isOffline = true;
    write("problem", error instanceof TypeError ? "The server does not answer. Trying again." : error.message);
  }
  $("sign-in").hidden = Boolean(csrfToken);
  $("board").hidden = !csrfToken;
}

function on(id, type, act) {
  $(id).addEventListener(type, async (event) => {
    event.preventDefault();
    try {
      await act();
      write("problem", "");
    } catch (error) {
      write("problem", error.message);
    }
    await refresh();
  });
}

on("sign-in", "submit", async () => {
  ({ csrfToken } = await request("session", { token: $("token").value }));
  $("token").value = "";
});
on("steer", "submit", async () => {
  await request(`api/jobs/${shown.jobId}/messages`, { text: $("feedback").value });
  $("feedback").value = "";
});
on("approve", "click", () => request(`api/jobs/${shown.jobId}/approve`, { fingerprint: shown.approval.fingerprint }));
on("resume", "click", () => request(`api/jobs/${shown.jobId}/resume`, {}));
on("cancel", "click", () => confirm("Cancel this job for good?") && request(`api/jobs/${shown.jobId}/cancel`, {}));
addEventListener("hashchange", refresh);

csrfToken = await request("session").then((answer) => answer.csrfToken, () => null);
for (;;) {
  if (!document.hidden) await refresh();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
