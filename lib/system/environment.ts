/** Variables that would point a child at the wrong folder, repository or turn. */
const STALE = [
  "PWD",
  "OLDPWD",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_COMMON_DIR",
  "GIT_DIR",
  "GIT_GRAFT_FILE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_NAMESPACE",
  "GIT_OBJECT_DIRECTORY",
  "GIT_PREFIX",
  "GIT_QUARANTINE_PATH",
  "GIT_SHALLOW_FILE",
  "GIT_WORK_TREE",
  "GATEHOUSE_BASE",
  "GATEHOUSE_FAILPOINT",
  "GATEHOUSE_GOAL",
  "GATEHOUSE_ITEM",
  "GATEHOUSE_ITEM_NAME",
  "GATEHOUSE_ITEM_STEM",
  "GATEHOUSE_REASON",
  "GATEHOUSE_SESSION",
  "GATEHOUSE_STEP",
  "GATEHOUSE_TURN",
];

/** A copy of this process's environment that is safe to pass to a child in another folder. */
export function inheritedEnvironment(): Record<string, string> {
  const environment = { ...process.env } as Record<string, string>;
  for (const name of STALE) delete environment[name];
  return environment;
}
