import { join } from "node:path";
import { shellWord, type Toolchain } from "./project.ts";

const SOLUTIONS = "*.{sln,slnx}";
const PROJECTS = "*.{csproj,fsproj,vbproj}";
const FOR_TESTS = /Microsoft\.NET\.Test\.Sdk|MSTest|xunit|NUnit|TUnit|IsTestProject/i;

export const dotnet: Toolchain = {
  markers: [SOLUTIONS, PROJECTS],
  inputs: ["Directory.*.props", "packages.lock.json", "global.json", "{nuget,NuGet}.{config,Config}"],
  programs: ["dotnet"],
  hosts: ["globalcdn.nuget.org"],

  env: ({ cache }) => ({
    DOTNET_CLI_HOME: join(cache, "dotnet"),
    DOTNET_CLI_TELEMETRY_OPTOUT: "1",
    DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: "1",
    DOTNET_NOLOGO: "1",
    MSBUILDDISABLENODEREUSE: "1",
    // The lists of revoked certificates are on hosts that the sandbox does not reach.
    NUGET_CERT_REVOCATION_MODE: "offline",
  }),

  async detect({ read, find }) {
    // dotnet refuses to choose among several, and the shortest name is usually the whole.
    const [target] = [...find(SOLUTIONS).sort((a, b) => a.length - b.length), ...find(PROJECTS)];
    const manifest = (await Promise.all(find(`**/{${PROJECTS},Directory.*.props}`).map(read))).join("\n");
    if (!target || !FOR_TESTS.test(manifest)) return undefined;
    const word = shellWord(`./${target}`);
    return { setup: `dotnet restore ${word}`, checks: [{ command: `dotnet test ${word}`, cost: "build" }], manifest };
  },
};
