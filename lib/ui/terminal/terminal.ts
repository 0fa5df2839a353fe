/** A screen's size in cells. */
export interface Size {
  columns: number;
  rows: number;
}

/** What a terminal reports while it is open. */
export interface TerminalListener {
  input(bytes: Uint8Array): void;
  /** The size changed, or another program has used the screen: everything must be drawn again. */
  invalidated(): void;
  /** The connection dropped, the input ended, or the process was asked to end. */
  ended(): void;
  /** An error that nothing else caught. */
  crashed(error: unknown): void;
}

/** All of the full screen's input and output. */
export interface Terminal {
  /** The variables that tell its abilities and the person's editor. */
  readonly env: NodeJS.ProcessEnv;
  /** Takes over the screen and the keyboard. */
  open(listener: TerminalListener): void;
  /** Leaves the terminal as it was found. */
  close(): void;
  size(): Size;
  write(text: string): void;
  /** Input that has arrived and has not been reported yet. It will not be reported. */
  takeTypeAhead(): Uint8Array;
  /** Restores the terminal for another program, and takes it over again when `use` has settled. */
  lend<Result>(use: () => Promise<Result>): Promise<Result>;
  /** Stops the process as Ctrl-Z does, and resolves when it is continued. */
  suspend(): Promise<void>;
}
