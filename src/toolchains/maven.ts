import { join, posix } from "node:path";
import { jvmOptions, jvmProperties } from "./jvm.ts";
import { type Check, type Folder, type Member, shellWord, type Toolchain } from "./project.ts";

export const maven: Toolchain = {
  markers: ["pom.xml"],
  inputs: ["maven-wrapper.properties", ".java-version", ".sdkmanrc"],
  programs: ["java", "mvn"],

  env: (places) => ({
    MAVEN_USER_HOME: join(places.cache, "maven"),
    ...jvmOptions("MAVEN_OPTS", {
      ...jvmProperties(places),
      "maven.repo.local": join(places.cache, "maven", "repository"),
      // Maven 3.9 and 4 ignore the JVM's proxy without these.
      "aether.connector.http.useSystemProperties": "true",
      "aether.transport.apache.useSystemProperties": "true",
    }),
  }),

  async detect(folder) {
    const program = folder.has("mvnw") && folder.has(".mvn/wrapper") ? "./mvnw" : "mvn";
    const test = (flags = ""): Check[] => [{ command: `${program} -B -ntp test${flags}`, cost: "build" }];
    return {
      // Maven fetches what each goal needs as it goes, so there is no setup. `target` keeps what a change deletes.
      checks: test(),
      builds: [],
      members: await readModules(folder),
      checksOf: (some) => test(` -pl ${shellWord(some.map(({ path }) => path).join(","))} -am`),
    };
  },
};

/** Those outside any profile, which `-pl` always knows. */
async function readModules({ read, has }: Folder): Promise<Member[]> {
  const members: Member[] = [];
  const paths = new Set([""]);
  for (const path of paths) {
    const pom = without("<!--", "-->", await read(posix.join(path, "pom.xml")));
    for (const module of valuesOf("module", without("<profiles>", "</profiles>", pom))) {
      const next = posix.join(path, module, ".").replace(/\/$/, "");
      if (has(`${next}/pom.xml`)) paths.add(next);
    }
    const name = valuesOf("artifactId", without("<parent>", "</parent>", pom))[0];
    if (path) members.push({ path, name, needs: valuesOf("artifactId", pom) });
  }
  // A name that is only known once Maven has filled it in could hide a dependent.
  return members.some(({ needs = [] }) => needs.some((name) => name.includes("${"))) ? [] : members;
}

function valuesOf(tag: string, xml: string): string[] {
  return [...xml.matchAll(new RegExp(`<${tag}>([^<]*)</${tag}>`, "g"))].map(([, value = ""]) => value.trim());
}

function without(start: string, end: string, xml: string): string {
  const [first, ...rest] = xml.split(start);
  return [first, ...rest.map((piece) => piece.split(end).slice(1).join(end))].join("");
}
