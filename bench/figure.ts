/** One measured result. */
export interface Figure {
  what: string;
  measured: string;
}
