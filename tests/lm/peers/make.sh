#!/usr/bin/env bash
# Makes the other files here from the synthetic train.txt and test.txt, with KenLM 0.3.0's lmplz,
# query and build_binary and Debian's IRSTLM 6.00.05 on the PATH. train.txt ends in a new word, so
# that lmplz's discounts are the textbook's.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)

kenlm() { lmplz -S 40M --vocab_estimate 1000 --discount_fallback "${@:2}" <train.txt | xz >"lmplz-$1.arpa.xz"; }
for order in 2 3 4 5; do
    kenlm $order -o $order
    kenlm $order-pruned -o $order --prune 0 1
done
kenlm 4-pruned-words -o 4 --prune 1 1 2 3
kenlm 3-padded -o 3 --prune 2 --vocab_pad 1000
seq -f w%g 0 2 60 >"$work/words"
kenlm 3-limited -o 3 --prune 0 0 1 --limit_vocab_file "$work/words"

xzcat lmplz-3.arpa.xz >"$work/3.arpa"
query "$work/3.arpa" <test.txt | grep -v ^Name: >query.txt
query -n "$work/3.arpa" <test.txt | grep -v ^Name: >query-n.txt

add-start-end.sh <train.txt >"$work/marked"
tlm -tr="$work/marked" -n=3 -lm=wb -o="$work/irstlm-tlm.arpa"
build-lm.sh -i "$work/marked" -n 4 -s witten-bell -t "$work/parts" -o "$work/ilm.gz"
compile-lm --text=yes "$work/ilm.gz" "$work/irstlm-compiled.arpa"
prune-lm --threshold=1e-3 "$work/irstlm-compiled.arpa" "$work/irstlm-pruned.arpa"
for model in "$work"/irstlm-*.arpa; do xz <"$model" >"$(basename "$model").xz"; done

xzcat lmplz-2-pruned.arpa.xz >"$work/2.arpa"
for kind in probing trie; do build_binary $kind "$work/2.arpa" lmplz-2-pruned.$kind; done
rm -r "$work"
