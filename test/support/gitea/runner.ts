/** A runner for one repository's Actions, over the server's own protocol. It runs nothing: a test gives the results. */
export async function registerRunner(forge) {
  const { token } = await forge.api("/actions/runners/registration-token", {}, "root");
  const headers = { "content-type": "application/json" };
  async function call(method: string, body: object) {
    const url = `${forge.server.inner}/api/actions/runner.v1.RunnerService/${method}`;
    const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${method}: ${await reply.text()}`);
    return reply.json();
  }
  const { runner } = await call("Register", { token, name: "test", labels: ["ubuntu-latest"] });
  Object.assign(headers, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token });

  /** Ends each job that waits, with what `judge` says of its commit. */
  return async function work(judge: (sha: string) => { passed: boolean; log: string }) {
    for (;;) {
      const { task } = await call("FetchTask", {});
      if (!task) return;
      const { passed, log } = judge(task.context.sha);
      const time = new Date().toISOString();
      await call("UpdateLog", { taskId: task.id, index: 0, rows: [{ time, content: log }], noMore: true });
      const result = passed ? "RESULT_SUCCESS" : "RESULT_FAILURE";
      await call("UpdateTask", { state: { id: task.id, result, stoppedAt: time } });
    }
  };
}
