# Generated from the declarations in apps/circlet by the generated-docs build target.
_circlet() {
  local current=$2 previous=$3 words=
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  if ((COMP_CWORD == 1)); then
    words='inspect validate plan-memory train export eval predict new --help --version'
    compopt +o default
  else
    case ${COMP_WORDS[1]} in
      inspect)
        case $previous in
          --shared-constants) words='split tie'; compopt +o default ;;
          --head-init) words='means random'; compopt +o default ;;
          --format) words='text json dot html'; compopt +o default ;;
          --signature|--input-shape|--output|--train|--freeze|--train-last|--classes|--label|--rescale|--mean|--std|--features|--sample-rate|--skip-calls|--window|--columns|--threads|--micro-batch) compopt +o default ;;
          *) [[ $current == -* ]] && words='--backward --no-backward --nodes --no-nodes --weights --no-weights --diff --signature --input-shape --output --train --freeze --train-last --train-config --shared-constants --new-head --no-new-head --add-classes --no-add-classes --classes --head-init --data --label --images --class-names --input --rescale --mean --std --features --sample-rate --skip-calls --window --columns --reconstruct --no-reconstruct --stream --no-stream --threads --micro-batch --format --json --no-json --config --quiet --no-quiet -q --verbose --no-verbose -v --help -h --version' ;;
        esac ;;
      validate)
        case $previous in
          --for) words='load run train'; compopt +o default ;;
          --runtime) words='litert onert onert-micro tflite-micro'; compopt +o default ;;
          --pointer-bytes) words='4 8'; compopt +o default ;;
          --format) words='text json junit sarif'; compopt +o default ;;
          --memory-budget|--ignore|--signature|--input-shape|--output) compopt +o default ;;
          *) [[ $current == -* ]] && words='--for --runtime --memory-budget --pointer-bytes --strict --no-strict --ignore --signature --input-shape --output --format --json --no-json --config --quiet --no-quiet -q --verbose --no-verbose -v --help -h --version' ;;
        esac ;;
      plan-memory)
        case $previous in
          --mode) words='train inference'; compopt +o default ;;
          --runtime) words='litert onert onert-micro tflite-micro'; compopt +o default ;;
          --pointer-bytes) words='4 8'; compopt +o default ;;
          --box-order) words='yxhw xywh'; compopt +o default ;;
          --box-size) words='exp linear'; compopt +o default ;;
          --loss) words='mse mae huber cross-entropy binary-cross-entropy focal dice'; compopt +o default ;;
          --reduction) words='mean sum'; compopt +o default ;;
          --optimizer) words='sgd adam adamw'; compopt +o default ;;
          --schedule) words='constant cosine step'; compopt +o default ;;
          --shared-constants) words='split tie'; compopt +o default ;;
          --head-init) words='means random'; compopt +o default ;;
          --format) words='text json html csv'; compopt +o default ;;
          --samples|--time-limit|--signature|--input-shape|--output|--label|--rescale|--mean|--std|--augment|--val-split|--features|--sample-rate|--noise|--skip-calls|--window|--columns|--box-scales|--context|--lora|--ignore-label|--label-smoothing|--class-weights|--temperature|--label-weight|--prune|--lr|--momentum|--weight-decay|--clip-norm|--beta1|--beta2|--epsilon|--step-epochs|--step-factor|--warmup|--epochs|--batch-size|--seed|--patience|--threads|--micro-batch|--train|--freeze|--train-last|--classes|--memory-budget|--checkpoint-every) compopt +o default ;;
          *) [[ $current == -* ]] && words='--mode --runtime --pointer-bytes --exported-c --no-exported-c --samples --buffers --time-limit --signature --input-shape --output --data --label --images --class-names --input --target --rescale --mean --std --augment --val-data --val-input --val-target --val-split --features --sample-rate --noise --skip-calls --window --columns --standardize --no-standardize --reconstruct --no-reconstruct --anchors --box-scales --box-order --box-size --tokenizer --context --lora --adapter --save-adapter --loss --ignore-label --reduction --label-smoothing --class-weights --teacher --temperature --label-weight --prune --hold-zeros --no-hold-zeros --optimizer --lr --momentum --weight-decay --clip-norm --beta1 --beta2 --epsilon --schedule --step-epochs --step-factor --warmup --epochs --batch-size --seed --no-shuffle --shuffle --keep-best --no-keep-best --patience --threads --micro-batch --train --freeze --train-last --train-config --shared-constants --new-head --no-new-head --add-classes --no-add-classes --classes --head-init --memory-budget --auto-select --no-auto-select --save-train-config --checkpoint --checkpoint-every --resume --no-resume --format --json --no-json --config --quiet --no-quiet -q --verbose --no-verbose -v --help -h --version' ;;
        esac ;;
      train)
        case $previous in
          --box-order) words='yxhw xywh'; compopt +o default ;;
          --box-size) words='exp linear'; compopt +o default ;;
          --loss) words='mse mae huber cross-entropy binary-cross-entropy focal dice'; compopt +o default ;;
          --reduction) words='mean sum'; compopt +o default ;;
          --optimizer) words='sgd adam adamw'; compopt +o default ;;
          --schedule) words='constant cosine step'; compopt +o default ;;
          --shared-constants) words='split tie'; compopt +o default ;;
          --head-init) words='means random'; compopt +o default ;;
          --format) words='text json'; compopt +o default ;;
          --signature|--input-shape|--output|--label|--rescale|--mean|--std|--augment|--val-split|--features|--sample-rate|--noise|--skip-calls|--window|--columns|--box-scales|--context|--lora|--ignore-label|--label-smoothing|--class-weights|--temperature|--label-weight|--prune|--lr|--momentum|--weight-decay|--clip-norm|--beta1|--beta2|--epsilon|--step-epochs|--step-factor|--warmup|--epochs|--batch-size|--seed|--patience|--threads|--micro-batch|--train|--freeze|--train-last|--classes|--memory-budget|--checkpoint-every) compopt +o default ;;
          *) [[ $current == -* ]] && words='-o --log --tensorboard --report --profile --no-profile --signature --input-shape --output --data --label --images --class-names --input --target --rescale --mean --std --augment --val-data --val-input --val-target --val-split --features --sample-rate --noise --skip-calls --window --columns --standardize --no-standardize --reconstruct --no-reconstruct --anchors --box-scales --box-order --box-size --tokenizer --context --lora --adapter --save-adapter --loss --ignore-label --reduction --label-smoothing --class-weights --teacher --temperature --label-weight --prune --hold-zeros --no-hold-zeros --optimizer --lr --momentum --weight-decay --clip-norm --beta1 --beta2 --epsilon --schedule --step-epochs --step-factor --warmup --epochs --batch-size --seed --no-shuffle --shuffle --keep-best --no-keep-best --patience --threads --micro-batch --train --freeze --train-last --train-config --shared-constants --new-head --no-new-head --add-classes --no-add-classes --classes --head-init --memory-budget --auto-select --no-auto-select --save-train-config --checkpoint --checkpoint-every --resume --no-resume --format --json --no-json --config --quiet --no-quiet -q --verbose --no-verbose -v --help -h --version' ;;
        esac ;;
      export)
        case $previous in
          --quantize) words='int8 int16 int4 int8-weights int4-weights float16'; compopt +o default ;;
          --io) words='float32 int8 uint8 int16'; compopt +o default ;;
          --box-order) words='yxhw xywh'; compopt +o default ;;
          --box-size) words='exp linear'; compopt +o default ;;
          --shared-constants) words='split tie'; compopt +o default ;;
          --loss) words='mse mae huber cross-entropy binary-cross-entropy focal dice'; compopt +o default ;;
          --reduction) words='mean sum'; compopt +o default ;;
          --optimizer) words='sgd adam adamw'; compopt +o default ;;
          --format) words='text json'; compopt +o default ;;
          --block|--keep-float|--int8-tolerance|--signature|--input-shape|--output|--label|--rescale|--mean|--std|--features|--sample-rate|--skip-calls|--window|--columns|--threads|--micro-batch|--memory-budget|--box-scales|--label-smoothing|--class-weights|--momentum|--weight-decay|--clip-norm|--lr|--beta1|--beta2|--epsilon|--epochs|--batch-size|--train|--freeze|--train-last) compopt +o default ;;
          *) [[ $current == -* ]] && words='-o --adapter --checkpoint --offline-plan --no-offline-plan --quantize --io --block --keep-float --recover --no-recover --int8-tolerance --dequantize --no-dequantize --signature --input-shape --output --data --label --images --class-names --input --rescale --mean --std --features --sample-rate --skip-calls --window --columns --reconstruct --no-reconstruct --threads --micro-batch --with-training --no-with-training --memory-budget --anchors --box-scales --box-order --box-size --shared-constants --label-smoothing --class-weights --momentum --weight-decay --clip-norm --auto-select --no-auto-select --circle-plus --no-circle-plus --loss --reduction --optimizer --lr --beta1 --beta2 --epsilon --epochs --batch-size --train --freeze --train-last --train-config --format --json --no-json --config --quiet --no-quiet -q --verbose --no-verbose -v --help -h --version' ;;
        esac ;;
      eval)
        case $previous in
          --box-order) words='yxhw xywh'; compopt +o default ;;
          --box-size) words='exp linear'; compopt +o default ;;
          --loss) words='mse mae huber cross-entropy binary-cross-entropy focal dice'; compopt +o default ;;
          --format) words='text json'; compopt +o default ;;
          --signature|--input-shape|--output|--label|--rescale|--mean|--std|--features|--sample-rate|--skip-calls|--window|--columns|--box-scales|--context|--ignore-label|--threads|--micro-batch) compopt +o default ;;
          *) [[ $current == -* ]] && words='--signature --input-shape --output --data --label --images --class-names --input --target --rescale --mean --std --features --sample-rate --skip-calls --window --columns --reconstruct --no-reconstruct --anchors --box-scales --box-order --box-size --tokenizer --context --adapter --loss --ignore-label --threads --micro-batch --format --json --no-json --config --quiet --no-quiet -q --verbose --no-verbose -v --help -h --version' ;;
        esac ;;
      predict)
        case $previous in
          --box-order) words='yxhw xywh'; compopt +o default ;;
          --box-size) words='exp linear'; compopt +o default ;;
          --format) words='text json'; compopt +o default ;;
          --prompt|--max-tokens|--keep-columns|--top|--threshold|--signature|--input-shape|--output|--label|--rescale|--mean|--std|--features|--sample-rate|--skip-calls|--window|--columns|--box-scales|--context|--threads|--micro-batch) compopt +o default ;;
          *) [[ $current == -* ]] && words='--prompt --raw --no-raw --max-tokens -o --keep-columns --top --threshold --draw --signature --input-shape --output --data --label --images --class-names --input --rescale --mean --std --features --sample-rate --skip-calls --window --columns --reconstruct --no-reconstruct --anchors --box-scales --box-order --box-size --tokenizer --context --adapter --stream --no-stream --threads --micro-batch --format --json --no-json --config --quiet --no-quiet -q --verbose --no-verbose -v --help -h --version' ;;
        esac ;;
      new)
        case $previous in
          --architecture) words='mlp cnn ds-cnn autoencoder'; compopt +o default ;;
          --loss) words='mse mae huber cross-entropy binary-cross-entropy focal dice'; compopt +o default ;;
          --format) words='text json'; compopt +o default ;;
          --width|--depth|--input-shape|--seed|--label|--rescale|--mean|--std|--features|--sample-rate|--window|--columns|--ignore-label) compopt +o default ;;
          *) [[ $current == -* ]] && words='-o --architecture --width --depth --input-shape --seed --data --label --images --class-names --input --target --rescale --mean --std --features --sample-rate --window --columns --standardize --no-standardize --reconstruct --no-reconstruct --loss --ignore-label --format --json --no-json --config --quiet --no-quiet -q --verbose --no-verbose -v --help -h --version' ;;
        esac ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _circlet circlet
