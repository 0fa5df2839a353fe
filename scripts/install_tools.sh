#!/bin/sh
# Installs the pinned npm packages of tools/NAME into .tools/NAME, with npm or, where there is none, with Deno.
# Install scripts are not run: every program used ships inside a package.
set -eu
name=$1
target=.tools/$name
rm -rf "$target"
mkdir -p "$target"
cp "tools/$name/package.json" "tools/$name/package-lock.json" "$target/"

if command -v npm >/dev/null 2>&1; then
  # Not `npm ci`, which refuses a lock that lacks the build for some other platform. The lock is followed all the same.
  (cd "$target" && npm install --no-save --ignore-scripts --no-audit --no-fund --loglevel=error)
elif command -v deno >/dev/null 2>&1; then
  echo '{ "nodeModulesDir": "manual" }' >"$target/deno.json"
  (cd "$target" && deno install --quiet)
else
  echo "Installing the $name tools needs npm or Deno on PATH." >&2
  exit 1
fi

if [ "$name" = build ]; then
  mkdir -p .tools/bin
  for program in deno bun; do
    # Several builds may be present (glibc, musl, older processors): take the first that runs here.
    for candidate in $(find "$target/node_modules" -type f -name "$program" | sort); do
      chmod +x "$candidate"
      if "$candidate" --version >/dev/null 2>&1; then
        ln -sf "../${candidate#.tools/}" ".tools/bin/$program"
        continue 2
      fi
    done
    echo "No build of $program in $target runs on this machine." >&2
    exit 1
  done
fi
touch "$target/installed"
