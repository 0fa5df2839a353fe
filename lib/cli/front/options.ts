/** The options that every command takes. */
export interface GlobalOptions {
  config?: string;
  plain?: boolean;
  ascii?: boolean;
}

/** The options of a command that concerns one run. */
export interface RunOptions extends GlobalOptions {
  run?: string;
  json?: boolean;
}

/** The options of a command that advances a run. */
export interface FrontOptions extends RunOptions {
  detach?: boolean;
}
