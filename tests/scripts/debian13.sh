# SPDX-License-Identifier: LGPL-2.1-or-later
# Downloads packages of Debian 13 without root, and without changing the system's apt. Source it
# after setup.sh.
# shellcheck shell=bash

keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# The Debian mirrors among apt's sources. Their labels are known only after `apt-get update`.
# shellcheck disable=SC2016  # apt expands the format
list_mirrors() {
  local list=(apt-get indextargets --format '$(REPO_URI)')

  {
    "${list[@]}" 'Label: Debian' 'Component: main'
    "${list[@]}" --no-release-info 'Release: bookworm' 'Component: main'
  } | awk '!seen[$0]++'
}

# configure_apt MIRROR SUITES deb|deb-src: apt keeps the system's proxy settings and verifies the signatures,
# but has its own sources and state in the current folder, and runs none of the system's hooks.
configure_apt() {
  local suite architecture=${debian13_architecture:-$(dpkg --print-architecture)}

  mkdir -p lists/partial partial sources.list.d
  for suite in $2; do
    echo "$3 [signed-by=$keyring arch=$architecture target=Packages,Sources] $1 $suite main"
  done >sources.list
  cat >apt.conf <<CONFIGURATION
#clear APT::Update;
APT::Update::Error-Mode "any";
Dir::Cache "$PWD";
Dir::Cache::Archives "$PWD";
Dir::Etc::Preferences "/dev/null";
Dir::Etc::PreferencesParts "$PWD/sources.list.d";
Dir::Etc::SourceList "$PWD/sources.list";
Dir::Etc::SourceParts "$PWD/sources.list.d";
Dir::State "$PWD";
Dir::State::Status "/dev/null";
APT::Default-Release "";
APT::Architecture "$architecture";
CONFIGURATION
}

# unpack_debian13 FOLDER SUITES APT_ARGUMENT...: runs apt-get on the first mirror that works, and
# unpacks the binary packages that it downloads. The current folder must be empty. The variable
# debian13_architecture selects an architecture other than this system's.
unpack_debian13() {
  local mirror package mirrors=() type=deb

  [[ $3 != source ]] || type=deb-src
  if command -v apt-get >/dev/null && [[ -f $keyring ]]; then
    mapfile -t mirrors < <(list_mirrors)
  fi
  for mirror in "${mirrors[@]}"; do
    configure_apt "$mirror" "$2" "$type"
    quietly apt-get -c apt.conf update || continue
    quietly apt-get -c apt.conf "${@:3}" || continue
    mkdir -p "$1"
    for package in ./*.deb; do
      [[ $type == deb-src ]] || dpkg-deb --extract "$package" "$1"
    done
    return
  done
  die "no mirror among apt's sources has Debian 13 ($2), or none could be reached"
}

# fetch_once FOLDER WHAT FUNCTION: unless FOLDER exists, runs FUNCTION in an empty folder, where it
# must fill the folder `unpacked`. That becomes FOLDER, which so arrives whole or not at all.
fetch_once() (
  destination=$(realpath "$1")
  [[ ! -d $destination ]] || return 0
  scratch=$(mktemp -d "$destination.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || return
  say "Fetching $2, into $destination"
  "$3"
  mv "$scratch/unpacked" "$destination"
)
