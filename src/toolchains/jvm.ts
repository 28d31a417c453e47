import type { Places } from "./project.ts";

/** The JVM reads none of HOME, TMPDIR and HTTPS_PROXY, and must be told each as a property. */
export function jvmProperties({ home, tmp, proxy, direct }: Places): Record<string, string> {
  const properties = { "user.home": home, "java.io.tmpdir": tmp, "java.net.preferIPv4Stack": "true" };
  const url = URL.parse(proxy ?? "");
  if (!url) return properties;
  const login = url.username ? { proxyUser: url.username, proxyPassword: url.password } : {};
  const settings = Object.entries({ proxyHost: url.hostname, proxyPort: url.port, ...login });
  return {
    ...properties,
    ...Object.fromEntries(["http", "https"].flatMap((scheme) => settings.map(([key, to]) => [`${scheme}.${key}`, to]))),
    "http.nonProxyHosts": direct.join("|"),
    ...(url.username && { "jdk.http.auth.tunneling.disabledSchemes": "" }),
  };
}

/**
 * In the build tool's own variable, since a JVM announces JAVA_TOOL_OPTIONS on stderr, which fails tests that read it.
 * Only that one can hold a path with a space.
 */
export function jvmOptions(variable: string, properties: Record<string, string>): Record<string, string> {
  const options = Object.entries(properties).map(([name, value]) => `-D${name}=${value}`);
  if (!options.some((option) => /\s/.test(option))) return { [variable]: options.join(" ") };
  return { JAVA_TOOL_OPTIONS: options.map((option) => `"${option}"`).join(" ") };
}
