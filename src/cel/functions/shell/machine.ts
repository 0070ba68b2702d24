// The programs that reach beyond the project. An unlisted one is no more trusted; these are listed to say why.
import { type Conduct, type Program, type Programs, withOptions } from "./call.js";
import { isLoopback, NUMBER } from "./text.js";
import { handOver } from "./tools.js";

/** Has the conduct, unless one of the exceptions matches the start of its words. */
function reaching(conduct: Conduct, exceptions: Partial<Record<Conduct, RegExp>> = {}): Program {
  return (call) => {
    const words = call.args.join(" ");
    const excepted = Object.entries(exceptions).find(([, pattern]) => pattern.test(words));
    call.is((excepted?.[0] as Conduct | undefined) ?? conduct);
    if (excepted === undefined) handOver(call, call.args);
  };
}

/** Sends the files that it is given. The key that it signs in with is only used. */
const sender = withOptions("i|identity|key|cert|cacert=use o= F=", (call, options) => {
  call.is("network");
  handOver(
    call,
    options.operands.filter((word) => !/^[^/]*:/.test(word)),
    "read",
  );
});

const curl = withOptions(
  `o|output|D|dump-header|c|cookie-jar=write T|upload-file=read K|config=unclear key|E|cert|cacert=use url= X|request=
    d|data|data-binary|data-raw|data-urlencode|json|F|form= H|header= u|user= A|user-agent= w|write-out= b|cookie=
    m|max-time= connect-timeout= retry= retry-delay= x|proxy|resolve|connect-to|unix-socket=`,
  (call, options) => {
    const urls = [...options.operands, ...options.values("url")];
    call.is(urls.every(isLoopback) && !options.has("x") ? "loopback" : "network");
    const sent = [...options.values("d"), ...options.values("H")].flatMap(
      (data) => /^(?:[\w-]*=?)[@<]([^;]+)/.exec(data)?.[1] ?? [],
    );
    handOver(call, [...sent, ...urls.filter((url) => url.startsWith("file:"))], "read");
  },
);

const kill: Program = (call) => {
  const targets = call.args.filter((word, at) => at > 0 || !word.startsWith("-"));
  // A job, or `$!`, is something that this shell started.
  if (!targets.every((word) => word.startsWith("%") || word === NUMBER)) call.is("system");
  if (/failshut/i.test(call.command)) call.is("failshut");
};

export const MACHINE_PROGRAMS: Programs = {
  curl,
  wget: withOptions(
    "O|output-document|P|directory-prefix=write post-file|body-file|i|input-file=read",
    (call) => call.is("network"),
  ),
  "scp sftp nc ncat netcat socat http https xh mail sendmail rclone": sender,
  "ssh telnet ftp ping dig nslookup host nmap psql mysql mongo mongosh redis-cli pg_dump dropdb pulumi":
    reaching("network"),
  helm: reaching("network", { project: /^(?:version(?: --short)?|lint(?: \w[\w/-]*| \.)?)$/ }),
  "gh glab": reaching("network", { secrets: /^auth (?:token|status.* (?:-t|--show-token))/ }),
  aws: reaching("network", { secrets: /^(?:configure (?:get|export)|secretsmanager get-secret)/ }),
  "gcloud az": reaching("network", { secrets: /(?:print|get)-(?:access|identity)-token/ }),
  kubectl: reaching("network", { secrets: /^config view.* --raw/, plain: /^version --client$/ }),
  "twine vercel netlify wrangler fly flyctl heroku firebase serverless cdk": reaching("publish"),
  "apt apt-get dpkg yum dnf apk pacman brew snap pipx gem corepack nvm pyenv asdf mise": reaching("install", {
    plain: /^(?:list|ls|current|versions|--version|--prefix)(?: |$)/,
    project: /^use(?: v?[\d.]+)?$/,
  }),
  "docker podman docker-compose": reaching("system", {
    project: /^(?:compose )?(?:ps|images|logs|version|--version|info)(?: |$)/,
    publish: /^(?:push|login) /,
  }),
  gpg: reaching("system", { secrets: /--export-secret/ }),
  openssl: (call) => {
    if (!/^(?:version|rand(?: -hex| -base64)? \d+)$/.test(call.args.join(" "))) call.is("unlisted");
    call.touches(
      "read",
      call.args.filter((_, at) => call.args[at - 1] === "-in"),
    );
  },
  security: reaching("system", { secrets: /^(?:find-\w+-password|dump-keychain|export)/ }),
  [`systemctl service launchctl crontab at shutdown reboot halt poweroff mount umount iptables ufw sysctl useradd userdel
    usermod passwd chown chgrp chattr defaults osascript open xdg-open history`]: reaching("system"),
  "mkfs mkfs.ext4 mkfs.ext3 mkfs.xfs mkfs.btrfs mkfs.vfat mkswap wipefs blkdiscard fdisk parted": (call) => {
    call.is("system");
    call.touches(
      "write",
      call.args.filter((word) => word.startsWith("/")),
    );
  },
  "kill pkill killall": kill,
  // With `e` it prints each process's variables.
  ps: (call) => {
    if (/^(?:[auxw]*e|-\w*E)/.test(call.args[0] ?? "")) call.is("system");
  },
  "pgrep pidof lsof ss netstat top": () => {},
  hostname: (call) => {
    if (call.args.some((word) => !word.startsWith("-"))) call.is("system");
  },
  failshut: reaching("failshut", {
    project: /^(?:doctor|validate|test|prove|replay|help|--help|--version)(?: |$)/,
  }),
  // Another agent may be started without its hooks.
  "claude codex gemini cursor-agent": reaching("system"),
};
