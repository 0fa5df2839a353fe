// The files and variables that the sandbox keeps back by default.
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import type { Variables } from "./policy.ts";

/** One service's variables and files. In a path, `$NAME` is a variable, which may hold a list of paths. */
interface Credentials {
  variables: RegExp;
  paths: string;
}

/** The services through which an agent may reach its model. It keeps the credentials of its own. */
const PROVIDERS = {
  anthropic: { variables: /^(ANTHROPIC_|CLAUDE_CODE_)/, paths: "" },
  openai: { variables: /^(OPENAI|AZURE_OPENAI|CODEX)_/, paths: "" },
  gemini: { variables: /^(GEMINI_|GOOGLE_(API_KEY|GENERATIVE_AI_))/, paths: "" },
  copilot: { variables: /^COPILOT_/, paths: "$XDG_CONFIG_HOME/github-copilot" },
  otherModels: {
    variables:
      /^(OPENCODE|OPENROUTER|GROQ|MISTRAL|DEEPSEEK|XAI|TOGETHER|FIREWORKS|CEREBRAS|COHERE|MOONSHOT|ZHIPU|DASHSCOPE|MINIMAX|OLLAMA|LITELLM|LLM|AIDER)_/,
    paths: "",
  },
  github: { variables: /^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$/, paths: "$XDG_CONFIG_HOME/gh $GH_CONFIG_DIR" },
  aws: { variables: /^AWS_/, paths: "~/.aws $AWS_SHARED_CREDENTIALS_FILE $AWS_WEB_IDENTITY_TOKEN_FILE" },
  googleCloud: {
    variables: /^(GOOGLE|GCLOUD|CLOUDSDK)_/,
    paths: "$XDG_CONFIG_HOME/gcloud $CLOUDSDK_CONFIG $GOOGLE_APPLICATION_CREDENTIALS",
  },
  azure: { variables: /^AZURE_/, paths: "~/.azure $AZURE_CONFIG_DIR" },
} satisfies Record<string, Credentials>;

/** A service whose credentials an agent may need. */
export type Provider = keyof typeof PROVIDERS;

/** `.npmrc`, pip's settings and Maven's are not here, because mirrors need them. */
const HIDDEN = [
  // Keys, keyrings and password stores.
  "~/.ssh ~/.gnupg $GNUPGHOME ~/.pki ~/.password-store $PASSWORD_STORE_DIR ~/.vault-token ~/.1password",
  "$XDG_DATA_HOME/keyrings $XDG_DATA_HOME/kwalletd $XDG_DATA_HOME/python_keyring $XDG_CONFIG_HOME/op",
  "$XDG_CONFIG_HOME/sops ~/.mozilla $XDG_CONFIG_HOME/google-chrome $XDG_CONFIG_HOME/chromium",
  // Forges.
  "~/.git-credentials $XDG_CONFIG_HOME/git/credentials ~/.git-credential-cache $XDG_CACHE_HOME/git/credential",
  "~/.netrc $NETRC $XDG_CONFIG_HOME/hub $XDG_CONFIG_HOME/glab-cli $XDG_CONFIG_HOME/tea",
  // Clouds, clusters and databases.
  "~/.kube $KUBECONFIG ~/.docker/config.json $DOCKER_CONFIG/config.json $XDG_CONFIG_HOME/containers/auth.json",
  "$XDG_CONFIG_HOME/helm ~/.terraform.d/credentials.tfrc.json ~/.terraformrc ~/.pulumi/credentials.json ~/.oci",
  "~/.fly/config.yml ~/.boto ~/.s3cfg $XDG_CONFIG_HOME/doctl $XDG_CONFIG_HOME/hcloud $XDG_CONFIG_HOME/rclone",
  "$XDG_CONFIG_HOME/.wrangler $XDG_CONFIG_HOME/netlify $XDG_DATA_HOME/com.vercel.cli ~/.pgpass $PGPASSFILE ~/.my.cnf",
  // Publishing.
  "~/.pypirc $XDG_CONFIG_HOME/pypoetry/auth.toml $CARGO_HOME/credentials $CARGO_HOME/credentials.toml",
  "~/.gem/credentials $XDG_DATA_HOME/gem/credentials $XDG_CACHE_HOME/huggingface/token",
  // Histories.
  "$HISTFILE ~/.bash_history ~/.zsh_history ~/.zhistory ~/.histfile ~/.sh_history $XDG_DATA_HOME/fish/fish_history",
  "$XDG_DATA_HOME/atuin ~/.python_history ~/.node_repl_history ~/.psql_history ~/.mysql_history ~/.rediscli_history",
  // With this, Gradle would hand a build to the person's daemon, outside the sandbox.
  "$GRADLE_USER_HOME/daemon",
];
const USUAL_FOLDERS: Variables = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_CACHE_HOME: ".cache",
  CARGO_HOME: ".cargo",
  GRADLE_USER_HOME: ".gradle",
};

const CREDENTIAL_NAMES = [
  /(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|PAT|(API|ACCESS|PRIVATE)_?KEY)(_|$)|_(KEY|AUTH|AUTHTOKEN|ACCESSTOKEN|PASS|JWT)$/i,
  /^(AWS_(PROFILE|CONTAINER_.*)|KUBECONFIG|DOCKER_(HOST|CERT_PATH|AUTH_CONFIG)|CONTAINER_HOST|OP_SESSION_.*|BW_SESSION)$/,
  // Databases.
  /(^|_)(DATABASE|DB|POSTGRES|POSTGRESQL|MYSQL|MONGO|MONGODB|REDIS)_(URL|URI|HOST|PWD)$|(^|_)(DSN|CONNECTION_STRING)$/,
  /^PG(HOST|HOSTADDR|PORT|USER|PASSWORD|PASSFILE|DATABASE|SERVICE)$/,
  // Ways to programs that act for the person.
  /^(SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|KRB5CCNAME|.*ASKPASS.*|DBUS_.*|TMUX|TMUX_PANE|STY|VSCODE_.*IPC.*)$/,
];
const DATABASE_ADDRESS = /^(jdbc:|(postgres(ql)?|mysql|mariadb|mssql|sqlserver|mongodb|rediss?|amqps?)(\+\w+)?:\/\/)/;
/** These would make checkouts share what they build, or make a test runner print in another format. */
const MISLEADING_NAMES =
  /^(CARGO_(BUILD_)?(TARGET|BUILD)_DIR|GOCACHE|GOBIN|CCACHE_DIR|SCCACHE_DIR|PYTHONPYCACHEPREFIX|UV_PROJECT_ENVIRONMENT|CLAUDECODE|AI_AGENT|AGENT|GEMINI_CLI|CURSOR_AGENT)$/;

/** The paths that hold credentials, except those of the `kept` providers. Most do not exist. */
export function credentialPaths(kept: Provider[]): string[] {
  const others = Object.entries(PROVIDERS).filter(([name]) => !kept.includes(name as Provider));
  return expand([...HIDDEN, ...others.map(([, { paths }]) => paths)]);
}

/** The paths that hold these providers' credentials. */
export function providerPaths(providers: Provider[]): string[] {
  return expand(providers.map((name) => PROVIDERS[name].paths));
}

/** The names in `env` that hold a credential or lead to one, except those of the `kept` providers. */
export function credentialVariables(env: Variables, kept: Provider[]): string[] {
  return Object.keys(env).filter((name) =>
    (CREDENTIAL_NAMES.some((pattern) => pattern.test(name)) || DATABASE_ADDRESS.test(env[name] ?? "")) &&
    !name.startsWith("GATEHOUSE_") && !kept.some((provider) => PROVIDERS[provider].variables.test(name))
  );
}

/** The names in `env` that could make a check give the wrong answer. They are withheld even without a sandbox. */
export function misleadingVariables(env: Variables): string[] {
  return Object.keys(env).filter((name) => MISLEADING_NAMES.test(name));
}

/** A folder that a variable has moved may have left credentials at its usual place too. */
function expand(lines: string[]): string[] {
  return lines.flatMap((line) => line.split(" ")).flatMap((path) => {
    const [, name, rest] = /^\$(\w+)(.*)$/.exec(path) ?? [];
    if (!name) return path ? [join(homedir(), path.slice(1))] : [];
    const usual = USUAL_FOLDERS[name] ? [join(homedir(), USUAL_FOLDERS[name])] : [];
    return [...usual, ...(process.env[name] ?? "").split(delimiter).filter(isAbsolute)].map((start) => start + rest);
  });
}
