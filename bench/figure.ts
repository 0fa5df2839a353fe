/** One measured result, beside the bar that it should meet. */
export interface Figure {
  what: string;
  measured: string;
  bar: string;
  met: boolean;
}
