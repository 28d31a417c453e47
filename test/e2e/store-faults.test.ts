import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asLarchError } from "../../src/outcome/envelope.ts";
import { openSqliteStore } from "../../src/store/sqlite.ts";
import { BINARY, createWorld } from "../support/world.ts";

const PAGE = 4096;
const storeCheck = ({ checks }) => checks.find(({ name }) => name === "store");
/** In a user namespace with no mapping, root has none of its powers over files. */
const AS_USER = process.getuid() === 0 ? ["unshare", "--user"] : [];

async function storeWithRuns(world, count) {
  const state = join(world.dir, "made");
  const store = await openSqliteStore(state);
  for (let at = 0; at < count; at++) {
    const record = { id: `run${at}`, command: "ask", title: `Title ${at}.`.padEnd(900), state: "done", createdAt: at };
    await (await store.create({ ...record, folder: world.repo, updatedAt: at })).release();
  }
  const path = join(world.larchHome, "larch.db");
  using db = new Database(join(state, "larch.db"));
  db.run("VACUUM INTO ?", [path]);
  return path;
}

test("a damaged store is named, noticed by doctor, and set aside with its readable runs kept", async () => {
  using world = createWorld();
  const path = await storeWithRuns(world, 40);
  expect((await world.json(["doctor", "--repair-store"])).outcome).toBe("unchanged");
  const bytes = readFileSync(path);
  const page = Math.floor(bytes.indexOf("Title 20.") / PAGE) * PAGE;
  const lost = bytes.toString("latin1", page, page + PAGE).match(/Title \d+/g).length;
  writeFileSync(path, bytes.fill(0xa5, page, page + PAGE));

  const listed = await world.json(["runs", "--all"]);
  expect([listed.error_code, listed.hint]).toEqual(["STORE_DAMAGED", expect.stringContaining("--repair-store")]);
  expect(storeCheck(await world.json(["doctor"]))).toMatchObject({ status: "problem", hint: listed.hint });
  const repaired = await world.json(["doctor", "--repair-store"]);
  expect(repaired).toMatchObject({ outcome: "repaired", kept_runs: 40 - lost });
  expect(readFileSync(join(repaired.set_aside, "larch.db"))).toEqual(bytes);
  expect((await world.json(["status", "run39"])).state).toBe("done");

  for (const end of ["-wal", "-shm"]) rmSync(path + end, { force: true });
  writeFileSync(path, "no database at all ".repeat(300));
  expect(await world.json(["runs"])).toMatchObject({ error_code: "STORE_UNREADABLE", hint: listed.hint });
  expect((await world.json(["doctor", "--repair-store"])).kept_runs).toBe(0);
  expect((await world.json(["runs"])).exit).toBe(0);
});

test.skipIf(process.platform !== "linux")("a state folder that is read-only or full gets its cause", async () => {
  using world = createWorld();
  const larch = (before, command) => {
    const { stdout } = Bun.spawnSync([...before, BINARY, command, "--json"], { cwd: world.repo, env: world.env });
    return JSON.parse(stdout.toString());
  };
  chmodSync(world.larchHome, 0o500);
  const [listed, doctor] = [larch(AS_USER, "runs"), larch(AS_USER, "doctor")];
  chmodSync(world.larchHome, 0o700);
  expect(listed.message).toContain(`may not write to ${world.larchHome}`);
  expect(storeCheck(doctor)).toMatchObject({ status: "problem", detail: listed.message });

  const fill = 'mount -t tmpfs -o size=64k none "$LARCH_HOME"; cat /dev/zero > "$LARCH_HOME/fill"; exec "$@"';
  const onFullDisk = ["unshare", "--map-root-user", "--mount", "sh", "-c", fill, "sh"];
  expect(larch(onFullDisk, "runs").message).toStartWith("The disk is full");
  expect(storeCheck(larch(onFullDisk, "doctor")).detail).toContain("is full");
});

test("a full disk anywhere in a run says so, and how to go on", () => {
  const full = asLarchError(new Error("ENOSPC: no space left on device, write"), "abc");
  expect([full.code, full.hint]).toEqual(["DISK_FULL", expect.stringMatching(/^Free .* larch resume abc$/)]);
  expect(asLarchError(full, "abc").hint).toBe(full.hint);
});

test("a Postgres that takes the connection and then hangs does not hold a local command", async () => {
  using world = createWorld();
  // AuthenticationOk and ReadyForQuery, and then never a word.
  const greeting = Buffer.from("5200000008000000005a0000000549", "hex");
  const greeted = new Set();
  const data = (socket) => void (greeted.has(socket) || (greeted.add(socket) && socket.write(greeting)));
  using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data } });
  const listed = await world.json(["runs"], { env: { LARCH_QUEUE_URL: `postgres://u@127.0.0.1:${server.port}/db` } });
  expect(listed.outcome).toBe("listed");
  expect(listed.stderr).toMatch(/Queued runs are left out.*no answer in 5 seconds/);
});
