import { UsageError } from "../errors.ts";
import { variableFor } from "../run/template.ts";
import { didYouMean } from "../text/suggest.ts";
import type { Place } from "./source.ts";

/** A `params` key, and where it is written. A value of null must be given with `--set`. */
export interface WrittenParams {
  params: Record<string, string | null> | null | undefined;
  place: Place;
}

/**
 * The value of each parameter: from `--set`, else from the last file that names it. Where no run is being started,
 * `set` is undefined, and a parameter that must be given is null.
 */
export function readParams(
  files: WrittenParams[],
  set: Record<string, string> | undefined,
): Record<string, string | null> {
  const declared = new Map(
    files.flatMap(({ params, place }) =>
      Object.entries(params ?? {}).map(([name, value]) => [name, { value, place: place.at("params", name) }] as const)
    ),
  );
  const names = [...declared.keys()];
  for (const name of Object.keys(set ?? {}).filter((name) => !declared.has(name))) {
    const message = `--set: no parameter is named "${name}"${didYouMean(name, names)}`;
    const file = files.findLast(({ params }) => params);
    if (!file) throw new UsageError(`${message}; this pipeline has no "params"`);
    file.place.at("params").fail(`${message}; the parameters are ${names.join(", ")}`, "key");
  }
  return Object.fromEntries([...declared].map(([name, { value, place }]) => {
    const variable = variableFor(`params.${name}`);
    const twin = names.find((other) => variableFor(`params.${other}`) === variable);
    if (twin !== name) place.fail(`"${name}" and "${twin}" would both be ${variable}; rename one`, "key");
    const given = set && Object.hasOwn(set, name) ? set[name] : value;
    if (set && given === null) {
      place.fail(`the parameter "${name}" has no value; give it with --set ${name}=VALUE`, "key");
    }
    return [name, given];
  }));
}
