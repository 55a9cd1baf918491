// Everything from the server is other people's text: it only ever becomes a text node.
const POLL_MS = 1500;
const DEEPEST_NESTING = 40;
const PROSE_TAGS = new Set("p h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code em strong br hr table thead tbody tr th td".split(" "));
const VERDICT_COLOURS = { proven: "green", tested: "green", rejected: "red" };
const PENDING = {
  cancel: ["cancelling", "The job is being cancelled."],
  approve: ["approved", "Approved. The job goes on as soon as a worker takes it."],
  revise: ["revision requested", "Your feedback is saved. The job takes it up as soon as a worker is free."],
  resume: ["resuming", "The job resumes as soon as a worker is free."],
};
const LIMIT_LABELS = { maxCost: "New cost limit, in dollars", maxTokens: "New limit, in tokens" };

const $ = (id) => document.getElementById(id);
const selectedId = () => encodeURIComponent(location.hash.slice(1));
const inWords = (name) => name.replaceAll("_", " ");
const drawn = new WeakMap();
const rows = new Map();
const busyJobs = new Set();
const actionErrors = new Map(); // by the job's id, which is empty for signing in
let csrfToken = null;
let shown = null;
let loadError = "";
let refreshesBegun = 0;
let newestRefreshShown = 0;

// What the reader has typed for a job, and the offer that they saw, outlive a reload and an expired sign-in.
const recall = (what, jobId) => sessionStorage.getItem(`${what} ${jobId}`) ?? "";
const remember = (what, jobId, value) => sessionStorage.setItem(`${what} ${jobId}`, value);

function element(name, className, ...children) {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...children);
  return made;
}

// Drawing what has not changed would drop the reader's selection and focus.
function draw(target, data, children) {
  const key = JSON.stringify(data);
  if (drawn.get(target) !== key) {
    const fragment = new DocumentFragment();
    for (const child of children()) fragment.append(child);
    target.replaceChildren(fragment);
  }
  drawn.set(target, key);
}

function write(id, text) {
  draw($(id), text, () => [text]);
  $(id).hidden = !text;
}

function setLink(id, url) {
  $(id).hidden = !/^https?:\/\//.test(url ?? "");
  $(id).href = $(id).hidden ? "" : url;
}

async function request(path, body) {
  const post = { method: "POST", body: JSON.stringify(body), headers: { "X-CSRF-Token": csrfToken } };
  const response = await fetch(path, body ? post : {});
  const answer = await response.json().catch(() => null);
  if (response.status === 401) csrfToken = null;
  const message = answer?.error?.message ?? `The server answered ${response.status}.`;
  if (!response.ok) throw Object.assign(new Error(message), { status: response.status });
  return answer;
}

function pendingOf(job) {
  return PENDING[job.pending.includes("cancel") ? "cancel" : job.pending.findLast((kind) => kind in PENDING)];
}

function badges(job) {
  const badge = (label, colour) => element("span", `badge ${colour}`, inWords(label));
  if (job.isVoid) return [badge(job.stage, "quiet")];
  const verdict = job.verdict ? [badge(job.verdict, VERDICT_COLOURS[job.verdict] ?? "amber")] : [];
  if (pendingOf(job)) return [...verdict, badge(pendingOf(job)[0], "blue")];
  if (job.needsApproval) return [...verdict, badge("to approve", "blue")];
  if (job.state === "ended" && job.verdict) return verdict;
  return [...verdict, badge(job.state, { running: "blue", blocked: "red" }[job.state] ?? "quiet")];
}

// A row keeps its link for as long as it is listed, and so keeps the keyboard's focus.
function row(job) {
  if (!rows.has(job.jobId)) rows.set(job.jobId, element("li", "", Object.assign(element("a", ""), { href: `#${job.jobId}` })));
  const entry = rows.get(job.jobId).firstChild;
  entry.ariaCurrent = job.jobId === selectedId() ? "page" : null;
  draw(entry, job, () => [
    element("b", "", job.title),
    ...badges(job),
    element("small", "quiet", job.source.split("/").slice(-2).join("/")),
    ...job.points.map((point) => element("small", "point amber", `${point.gate}: ${point.message}`)),
  ]);
  return entry.parentNode;
}

function showJobs(jobs) {
  const wanted = jobs.map(row);
  for (const [jobId, item] of rows) {
    if (!wanted.includes(item)) {
      item.remove();
      rows.delete(jobId);
    }
  }
  for (const [place, item] of wanted.entries()) {
    const present = $("jobs").children[place] ?? null;
    if (present !== item) $("jobs").insertBefore(item, present);
  }
  $("empty").hidden = jobs.length > 0;
  const inState = (state) => jobs.filter((job) => job.state === state).length;
  const toApprove = jobs.filter((job) => job.needsApproval).length;
  write("counts", `${inState("running")} running, ${inState("queued")} queued, ${inState("blocked")} blocked, ${toApprove} to approve`);
}

function showVerdict(id, job) {
  $(id).hidden = !job.verdict;
  $(id).className = `notice ${VERDICT_COLOURS[job.verdict] ?? "amber"}`;
  if (!job.verdict) return;
  draw($(id), [job.verdict, job.verdictMeaning, job.points], () => [
    element("b", "", inWords(job.verdict).replace(/^./, (first) => first.toUpperCase())),
    element("p", "", job.verdictMeaning ?? ""),
    element("ul", "", ...job.points.map((point) => element("li", "", element("b", "", point.gate), `: ${point.message}`))),
  ]);
}

function diff(patch) {
  const block = element("pre", "");
  for (const line of patch.split("\n")) block.append(element("span", { "+": "green", "-": "red", "@": "blue" }[line[0]] ?? "", `${line}\n`));
  return block;
}

function prose(pieces) {
  const open = [element("div", "prose")];
  for (const { kind, tag, text } of pieces) {
    if (kind === "close") {
      open.pop();
      continue;
    }
    const made = element(PROSE_TAGS.has(tag) ? tag : "span", "", text);
    open[Math.min(open.length - 1, DEEPEST_NESTING)].append(made);
    if (kind === "open") open.push(made);
  }
  return open[0];
}

function showApproval(job) {
  const { approval, approvalView: view } = job;
  $("approval").hidden = !approval;
  if (!approval) return;
  if (!recall("offer", job.jobId)) remember("offer", job.jobId, approval.fingerprint);
  const isReplaced = recall("offer", job.jobId) !== approval.fingerprint;
  $("replaced").hidden = !isReplaced;
  $("offer").hidden = isReplaced;
  write("approval-title", job.round > 1 ? `Round ${job.round} is waiting for your approval` : "Waiting for your approval");
  draw($("summary"), [approval, view], () => view ? [
    diff(view.patch),
    prose(view.description),
    element("h3", "", "If you approve, autofix will"),
    element("div", "prose", element("ul", "", ...view.effects.map((effect) => element("li", "", effect)))),
  ] : [element("pre", "", approval.summary)]);
  write("exact", approval.summary);
  showVerdict("decision-verdict", job);
  const needsReview = job.verdict === "needs_review";
  write("approve", needsReview ? "Approve and accept these points" : "Approve");
  $("approve").classList.toggle("amber", needsReview);
}

function showSteering(job) {
  const { blocker } = job;
  const limit = blocker?.limit;
  $("steer").hidden = job.isVoid || job.pending.includes("cancel");
  $("cancel").hidden = job.state === "ended";
  write("advice", blocker?.advice ?? "");
  write("send", blocker ? "Resume" : "Revise");
  write("feedback-label", !blocker ? "What should change?" : blocker.needsAnswer ? "Your answer" : "Anything to tell the agent?");
  $("feedback").required = !blocker || blocker.needsAnswer;
  $("raise").hidden = $("limit").disabled = !limit;
  if (!limit) return;
  write("limit-label", LIMIT_LABELS[limit.name]);
  const key = `${job.jobId} ${limit.name} ${limit.reached}`;
  const step = limit.name === "maxCost" ? 0.01 : 1;
  const fresh = { step, min: Number((limit.reached + step).toFixed(2)), value: limit.reached * 2 };
  if (drawn.get($("limit")) !== key) Object.assign($("limit"), fresh);
  drawn.set($("limit"), key);
}

function showTranscript(job) {
  const list = $("transcript");
  const follows = list.scrollTop + list.clientHeight >= list.scrollHeight - 8;
  draw(list, job.transcript, () => job.transcript.map(({ at, type, text }) =>
    element("li", type === "agent" ? "quiet" : "", element("time", "quiet", new Date(at).toLocaleTimeString()), text)));
  if (follows) list.scrollTop = list.scrollHeight;
}

// Each report gets a new frame. A new address for an old frame enters the history, and Back would undo only that.
function showReport(job) {
  $("proof").hidden = !job.reportVersion;
  $("old-report").hidden = !job.reportIsOld;
  draw($("frame"), [job.jobId, job.reportVersion], () => job.reportVersion ? [Object.assign(element("iframe", ""), {
    id: "report",
    title: "Report",
    sandbox: "allow-popups allow-popups-to-escape-sandbox",
    src: `api/jobs/${job.jobId}/report?version=${job.reportVersion}`,
  })] : []);
}

function showJob(job) {
  if (job && job.jobId !== shown?.jobId) $("feedback").value = recall("draft", job.jobId);
  shown = job;
  $("job").hidden = !job;
  if (!job) return draw($("frame"), null, () => []);
  write("title", job.title);
  write("message", job.message ?? "");
  write("issue", job.issue);
  const facts = [job.jobId, job.round > 1 && `round ${job.round}`, job.stage && inWords(job.stage), job.costUsd && `$${job.costUsd.toFixed(2)}`];
  draw($("labels"), [facts, job.state, job.verdict, job.needsApproval, job.pending], () => [
    ...badges(job),
    ...facts.filter(Boolean).map((fact) => element("span", "quiet", fact)),
  ]);
  setLink("issue-link", job.issueUrl);
  setLink("pull-link", job.pullRequestUrl);
  showVerdict("verdict", job);
  const pending = job.isVoid ? undefined : pendingOf(job);
  $("pending").hidden = !pending;
  draw($("pending"), [pending, job.pendingFeedback], () => [pending?.[1] ?? "", ...job.pendingFeedback.map((text) => element("p", "", text))]);
  showApproval(job);
  showSteering(job);
  showTranscript(job);
  showReport(job);
}

function showState() {
  write("problem", (csrfToken && loadError) || actionErrors.get(csrfToken ? selectedId() : "") || "");
  $("job").ariaBusy = String(busyJobs.has(shown?.jobId));
  $("sign-in").hidden = Boolean(csrfToken);
  for (const id of ["board", "counts", "sign-out"]) $(id).hidden = !csrfToken;
}

async function refresh() {
  const [turn, id] = [++refreshesBegun, selectedId()];
  const asked = csrfToken ? [request("api/jobs"), id ? request(`api/jobs/${id}`) : null] : [];
  const [list, job] = await Promise.allSettled(asked);
  if (turn < newestRefreshShown || id !== selectedId()) return; // a slow answer must not replace a newer one
  newestRefreshShown = turn;
  if (list?.value) showJobs(list.value.jobs);
  if (job?.status === "fulfilled" || job?.reason.status === 404) showJob(job.value ?? null);
  const error = list?.reason ?? job?.reason;
  loadError = error instanceof TypeError ? "The server does not answer. Trying again." : error?.message ?? "";
  showState();
}

// An action belongs to the job that was shown at the click, also if the reader moves on before the answer comes.
function on(id, type, act) {
  $(id).addEventListener(type, async (event) => {
    event.preventDefault();
    const [job, owner] = [shown, csrfToken ? selectedId() : ""];
    if (busyJobs.has(owner) || event.detail > 1) return;
    busyJobs.add(owner);
    actionErrors.delete(owner);
    showState();
    try {
      await act(job);
    } catch (error) {
      actionErrors.set(owner, error instanceof TypeError ? "The server did not answer. Try again." : error.message);
    }
    await refresh();
    busyJobs.delete(owner);
    showState();
  });
}

on("sign-in", "submit", async () => {
  ({ csrfToken } = await request("session", { token: $("token").value }));
  $("token").value = "";
});
on("sign-out", "click", async () => {
  await request("session/end", {});
  sessionStorage.clear();
  location.reload();
});
on("steer", "submit", async ({ jobId, blocker }) => {
  const text = $("feedback").value;
  const limit = blocker?.limit ? { [blocker.limit.name]: $("limit").valueAsNumber } : {};
  await request(`api/jobs/${jobId}/${blocker ? "resume" : "messages"}`, { text, ...limit });
  if (recall("draft", jobId) !== text) return; // the reader has typed on
  remember("draft", jobId, "");
  if (shown?.jobId === jobId) $("feedback").value = "";
});
on("approve", "click", (job) => request(`api/jobs/${job.jobId}/approve`, { fingerprint: job.approval.fingerprint }));
on("show-new", "click", (job) => remember("offer", job.jobId, job.approval.fingerprint));
on("cancel", "click", (job) => confirm("Cancel this job for good?") && request(`api/jobs/${job.jobId}/cancel`, {}));
$("feedback").addEventListener("input", () => remember("draft", shown.jobId, $("feedback").value));
addEventListener("hashchange", () => {
  loadError = "";
  showJob(null);
  showState();
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());

csrfToken = await request("session").then((answer) => answer.csrfToken, () => null);
for (;;) {
  if (!document.hidden) await refresh();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
