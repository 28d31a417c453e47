import { jvmOptions, jvmProperties } from "./jvm.ts";
import { maven } from "./maven.ts";
import type { Toolchain } from "./project.ts";

const SETTINGS = ["settings.gradle", "settings.gradle.kts"];

export const gradle: Toolchain = {
  markers: [...SETTINGS, "build.gradle", "build.gradle.kts"],
  inputs: ["gradle.properties", "gradle-wrapper.properties", "*.versions.toml", "gradle.lockfile"],
  programs: ["java", "gradle"],
  yieldsTo: [maven],
  hosts: ["services.gradle.org", "plugins-artifacts.gradle.org"],
  // A daemon would end with the call that started it.
  env: (places) => jvmOptions("GRADLE_OPTS", { ...jvmProperties(places), "org.gradle.daemon": "false" }),

  async detect({ has, read }) {
    // Its build cache skips the tasks of each subproject that a change cannot affect.
    const command = `${has("gradlew") ? "./gradlew" : "gradle"} --build-cache --console=plain test`;
    const manifest = (await Promise.all(SETTINGS.map(read))).join("\n");
    return { checks: [{ command, cost: "build" }], builds: [".gradle"], manifest };
  },
};
