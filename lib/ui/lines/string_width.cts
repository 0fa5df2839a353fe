/** `string-width`, loaded on first use: that takes a tenth of `status`. Only CommonJS can wait like this and not yield. */
export = (text: string): number => (require("string-width") as typeof import("string-width")).default(text);
