#compdef circlet
# Generated from the declarations in apps/circlet by the generated-docs build target.
if ((CURRENT == 2)); then
  local -a commands=(
    'inspect:show a model'\''s inputs, outputs, operators, tensors and costs'
    'validate:report every fault of every file'
    'plan-memory:show the memory plan that train executes'
    'train:fine-tune a model and write it'
    'export:convert or quantize a model, apply a checkpoint, or write its weights'
    'eval:measure loss and accuracy on data'
    'predict:classify samples, find objects, or write a model'\''s outputs'
    'new:make an untrained model for your data'
  )
  _describe command commands || compadd -- --help --version
  return
fi
shift words
((CURRENT--))
case $words[1] in
  inspect)
    _arguments \
      '--backward[Show the backward pass under the selection flags\: each gradient'\''s shape and class, what is saved for it, which constants are split, and where gradients stop]' \
      '--no-backward[Undo --backward]' \
      '--nodes[With --backward, also list the nodes that a training step runs, in order]' \
      '--no-nodes[Undo --nodes]' \
      '--weights[Show each constant'\''s range, mean, standard deviation, zeros and non-finite values]' \
      '--no-weights[Undo --weights]' \
      '--diff=[Show how another model, of either format, differs in structure and how far each weight moved]:OTHER:_files' \
      '--signature=[Use this signature'\''s subgraph]:NAME: ' \
      '*--input-shape=[The shape of an input in one run, batch included]:\[NAME=\]D,D,...: ' \
      '*--output=[Let this tensor, by index or name, act as the output; what follows it does not run]:TENSOR: ' \
      '*--train=[Train these parameters and freeze the rest]:SELECTOR\[=RANK\]: ' \
      '*--freeze=[Leave these parameters as they are]:SELECTOR: ' \
      '--train-last=[Train the last N operators that have parameters]:N: ' \
      '--train-config=[Take the operators and ranks from onert-micro'\''s training config]:FILE:_files' \
      '--shared-constants=[Give each user of a shared constant its own copy, or train it as one parameter]:HOW:(split tie)' \
      '--new-head[Replace the last dense or 1x1 convolution layer with one for the data'\''s classes or values]' \
      '--no-new-head[Undo --new-head]' \
      '--add-classes[Keep the model'\''s classes, and append those of the data that it lacks]' \
      '--no-add-classes[Undo --add-classes]' \
      '--classes=[The classes of the new head]:N: ' \
      '--head-init=[Start the new head from its classes'\'' mean embeddings and fit it to the data, or draw it from the seed]:HOW:(means random)' \
      '--data=[A picture, a folder of them, an .npz file with x, or a CSV file]:PATH:_files' \
      '--label=[The CSV column that holds the labels, as numbers or words\: its name, or its number from 0]:COLUMN\[,COLUMN...\]: ' \
      '--images=[The folder of a COCO file'\''s pictures]:DIR:_files' \
      '--class-names=[Names for numbered classes, from 0 on]:A,B,...|FILE.txt:_files' \
      '*--input=[In place of --data\: samples along axis 0, as .npy, IDX (also gzipped), CSV or raw bytes of the tensor'\''s type]:\[NAME=\]FILE:_files' \
      '--rescale=[Feed x * SCALE + OFFSET to the model]:SCALE\[,OFFSET\]: ' \
      '--mean=[Then subtract this\: one value, or one a channel]:X\[,X...\]: ' \
      '--std=[Then divide by this]:X\[,X...\]: ' \
      '--features=[What the model takes of a sound\: micro-speech, micro-wake-word, mlperf-kws, or log-mel or mfcc with the keys window and hop (ms), mels, low and high (Hz), and coefficients]:NAME\[,KEY=VALUE...\]: ' \
      '--sample-rate=[Mix clips to one channel, and resample them to this rate]:HZ: ' \
      '--skip-calls=[A clip'\''s first N calls only fill a streaming model'\''s state, and their scores do not count]:N: ' \
      '--window=[Cut each log into windows of ROWS rows, one every HOP rows]:ROWS\[,HOP\]: ' \
      '--columns=[The columns of a table or a log that the input takes, in this order]:A,B,...: ' \
      '--reconstruct[The model is an autoencoder\: its target is its own input, and a sample'\''s error tells an anomaly]' \
      '--no-reconstruct[Undo --reconstruct]' \
      '--stream[Take the samples as successive calls, and carry the model'\''s state over from each to the next]' \
      '--no-stream[Undo --stream]' \
      '--threads=[The most worker threads to use]:N: ' \
      '--micro-batch=[Samples that a worker takes through the model at once]:N: ' \
      '--format=[The form of the report on stdout]:FORMAT:(text json dot html)' \
      '--json[Short for --format json]' \
      '--no-json[Undo --json]' \
      '--config=[Read flags from this file, as lr = 0.01 or data = "pictures"]:FILE.toml:_files' \
      '--quiet[Print only results and errors]' \
      '--no-quiet[Undo --quiet]' \
      '-q[Print only results and errors]' \
      '--verbose[Print more detail]' \
      '--no-verbose[Undo --verbose]' \
      '-v[Print more detail]' \
      '--help[Print the help]' \
      '-h[Print the help]' \
      '--version[Print the version]' \
      ':model:_files' ;;
  validate)
    _arguments \
      '--for=[Check only the format'\''s rules, or also that circlet can run or train it]:PURPOSE:(load run train)' \
      '--runtime=[Add this runtime'\''s limits]:NAME:(litert onert onert-micro tflite-micro)' \
      '--memory-budget=[With --runtime tflite-micro, fail a model whose whole arena is larger, such as 256KiB]:SIZE: ' \
      '--pointer-bytes=[The size of a pointer on the device whose TFLite Micro arena is planned]:N:(4 8)' \
      '--strict[Fail on warnings too, but for unaligned-data]' \
      '--no-strict[Undo --strict]' \
      '*--ignore=[Leave out diagnostics with this code, except errors that stop further checks]:CODE: ' \
      '--signature=[Use this signature'\''s subgraph]:NAME: ' \
      '*--input-shape=[The shape of an input in one run, batch included]:\[NAME=\]D,D,...: ' \
      '*--output=[Let this tensor, by index or name, act as the output; what follows it does not run]:TENSOR: ' \
      '--format=[The form of the report on stdout]:FORMAT:(text json junit sarif)' \
      '--json[Short for --format json]' \
      '--no-json[Undo --json]' \
      '--config=[Read flags from this file, as lr = 0.01 or data = "pictures"]:FILE.toml:_files' \
      '--quiet[Print only results and errors]' \
      '--no-quiet[Undo --quiet]' \
      '-q[Print only results and errors]' \
      '--verbose[Print more detail]' \
      '--no-verbose[Undo --verbose]' \
      '-v[Print more detail]' \
      '--help[Print the help]' \
      '-h[Print the help]' \
      '--version[Print the version]' \
      '*:model:_files' ;;
  plan-memory)
    _arguments \
      '--mode=[Plan circlet'\''s training, or the tensors that an interpreter such as TFLite Micro needs to run the file]:MODE:(train inference)' \
      '--runtime=[Under --mode inference, give this interpreter'\''s whole arena, which --memory-budget then limits]:NAME:(litert onert onert-micro tflite-micro)' \
      '--pointer-bytes=[The size of a pointer on the device whose TFLite Micro arena is planned]:N:(4 8)' \
      '--exported-c[Plan the arena of export -o NAME.c\: with training, or without under --mode inference]' \
      '--no-exported-c[Undo --exported-c]' \
      '--samples=[Plan for a data set of N samples, in place of its files]:N: ' \
      '--buffers=[Pack these buffers into one arena, in place of MODEL]:FILE.csv:_files' \
      '--time-limit=[Search this long for a lower packing of --buffers, or until the lower bound is reached]:SECONDS: ' \
      '--signature=[Use this signature'\''s subgraph]:NAME: ' \
      '*--input-shape=[The shape of an input in one run, batch included]:\[NAME=\]D,D,...: ' \
      '*--output=[Let this tensor, by index or name, act as the output; what follows it does not run]:TENSOR: ' \
      '--data=[A folder of pictures, sound clips or CSV logs with a subfolder a class, an .npz file with x and y, or a CSV file]:PATH:_files' \
      '--label=[The CSV column that holds the labels, as numbers or words\: its name, or its number from 0]:COLUMN\[,COLUMN...\]: ' \
      '--images=[The folder of a COCO file'\''s pictures]:DIR:_files' \
      '--class-names=[Names for numbered classes, from 0 on]:A,B,...|FILE.txt:_files' \
      '*--input=[In place of --data\: samples along axis 0, as .npy, IDX (also gzipped), CSV or raw bytes of the tensor'\''s type]:\[NAME=\]FILE:_files' \
      '*--target=[Class labels, or arrays of the output'\''s shape]:\[NAME=\]FILE:_files' \
      '--rescale=[Feed x * SCALE + OFFSET to the model]:SCALE\[,OFFSET\]: ' \
      '--mean=[Then subtract this\: one value, or one a channel]:X\[,X...\]: ' \
      '--std=[Then divide by this]:X\[,X...\]: ' \
      '--augment=[Change the training samples at random\: flip and shift for pictures; shift, noise and gain for sound]:KIND\[,KIND...\]: ' \
      '--val-data=[Like --data, for data that is evaluated after each epoch]:PATH:_files' \
      '*--val-input=[Like --input, for that data]:\[NAME=\]FILE:_files' \
      '*--val-target=[Like --target, for that data]:\[NAME=\]FILE:_files' \
      '--val-split=[Validate on this share of each class of the data, and train on the rest]:FRACTION: ' \
      '--features=[What the model takes of a sound\: micro-speech, micro-wake-word, mlperf-kws, or log-mel or mfcc with the keys window and hop (ms), mels, low and high (Hz), and coefficients]:NAME\[,KEY=VALUE...\]: ' \
      '--sample-rate=[Mix clips to one channel, and resample them to this rate]:HZ: ' \
      '--noise=[Recordings for --augment noise to mix in]:FOLDER: ' \
      '--skip-calls=[A clip'\''s first N calls only fill a streaming model'\''s state, and their scores do not count]:N: ' \
      '--window=[Cut each log into windows of ROWS rows, one every HOP rows]:ROWS\[,HOP\]: ' \
      '--columns=[The columns of a table or a log that the input takes, in this order]:A,B,...: ' \
      '--standardize[Give each column a mean of 0 and a deviation of 1 over the training data]' \
      '--no-standardize[Undo --standardize]' \
      '--reconstruct[The model is an autoencoder\: its target is its own input, and a sample'\''s error tells an anomaly]' \
      '--no-reconstruct[Undo --reconstruct]' \
      '--anchors=[A detector'\''s anchors, if its file has none\: a row each, of the centre'\''s y and x, the height and the width, in 0..1]:FILE.npy:_files' \
      '--box-scales=[What that detector'\''s four numbers for a box are divided by]:Y,X,H,W: ' \
      '--box-order=[The order of those numbers]:ORDER:(yxhw xywh)' \
      '--box-size=[Whether a box'\''s size is its anchor'\''s times the exponential of the number, or times the number]:HOW:(exp linear)' \
      '--tokenizer=[A Hugging Face folder with tokenizer.json, or a SentencePiece .model file]:PATH:_files' \
      '--context=[Cut longer rows to N tokens]:N: ' \
      '--lora=[Train only a change of this rank to each selected dense layer, scaled by ALPHA / RANK, and merge it into the written model]:RANK\[,ALPHA\]: ' \
      '--adapter=[Apply the adapters in this .safetensors file]:FILE:_files' \
      '--save-adapter=[Also write the trained adapters, unmerged, to this .safetensors file]:FILE:_files' \
      '*--loss=[How an output is compared with its targets, and its weight in the sum]:\[NAME=\]LOSS\[\:WEIGHT\]:(mse mae huber cross-entropy binary-cross-entropy focal dice)' \
      '--ignore-label=[Leave this label out of the loss and the metrics]:N: ' \
      '--reduction=[How a batch'\''s losses are combined]:HOW:(mean sum)' \
      '--label-smoothing=[Spread this share of each label evenly over all the classes]:X: ' \
      '--class-weights=[Multiply each training sample'\''s loss by its class'\''s weight]:W,W,...|balanced: ' \
      '--teacher=[Learn this model'\''s outputs]:FILE:_files' \
      '--temperature=[Divide both models'\'' logits by this, so that the unlikely classes count too]:X: ' \
      '--label-weight=[The labels'\'' share of the loss, where the data has any]:SHARE: ' \
      '--prune=[Zero this share of the large layers'\'' weights, the smallest first, over the first half of the run]:FRACTION: ' \
      '--hold-zeros[Keep the weights that are zero at zero, as a pruned model needs]' \
      '--no-hold-zeros[Undo --hold-zeros]' \
      '--optimizer=[The update rule, as PyTorch defines it]:NAME:(sgd adam adamw)' \
      '--lr=[The learning rate]:X: ' \
      '--momentum=[The momentum of sgd]:X: ' \
      '--weight-decay=[L2 decay for sgd and adam; decoupled decay for adamw]:X: ' \
      '--clip-norm=[Scale the gradients down wherever their global norm exceeds X]:X: ' \
      '--beta1=[Adam'\''s decay of the mean gradient]:X: ' \
      '--beta2=[Adam'\''s decay of the mean squared gradient]:X: ' \
      '--epsilon=[Added to Adam'\''s denominator]:X: ' \
      '--schedule=[How the learning rate falls\: not at all, towards 0 at the last step, or in steps]:CURVE:(constant cosine step)' \
      '--step-epochs=[The epochs between the drops of --schedule step]:N: ' \
      '--step-factor=[What each drop multiplies the rate by]:X: ' \
      '--warmup=[Raise the rate from 0 over the first STEPS steps]:STEPS: ' \
      '--epochs=[Passes over the data]:N: ' \
      '--batch-size=[Samples for each update]:N: ' \
      '--seed=[Seeds the shuffling, the split, the augmentation and a new head]:N: ' \
      '--no-shuffle[Take the samples in the files'\'' order]' \
      '--shuffle[Undo --no-shuffle]' \
      '--keep-best[Write the epoch with the lowest validation loss, or training loss without that]' \
      '--no-keep-best[Undo --keep-best]' \
      '--patience=[Stop once that loss has not fallen for N epochs]:N: ' \
      '--threads=[The most worker threads to use]:N: ' \
      '--micro-batch=[Samples that a worker takes through the model at once]:N: ' \
      '*--train=[Train these parameters and freeze the rest]:SELECTOR\[=RANK\]: ' \
      '*--freeze=[Leave these parameters as they are]:SELECTOR: ' \
      '--train-last=[Train the last N operators that have parameters]:N: ' \
      '--train-config=[Take the operators and ranks from onert-micro'\''s training config]:FILE:_files' \
      '--shared-constants=[Give each user of a shared constant its own copy, or train it as one parameter]:HOW:(split tie)' \
      '--new-head[Replace the last dense or 1x1 convolution layer with one for the data'\''s classes or values]' \
      '--no-new-head[Undo --new-head]' \
      '--add-classes[Keep the model'\''s classes, and append those of the data that it lacks]' \
      '--no-add-classes[Undo --add-classes]' \
      '--classes=[The classes of the new head]:N: ' \
      '--head-init=[Start the new head from its classes'\'' mean embeddings and fit it to the data, or draw it from the seed]:HOW:(means random)' \
      '--memory-budget=[The most tensor memory to use, such as 4.5MiB]:SIZE: ' \
      '--auto-select[Choose the operators and ranks that train within --memory-budget, from gradients on a few batches of the data, among those that the selection flags allow]' \
      '--no-auto-select[Undo --auto-select]' \
      '--save-train-config=[Write the trained operators and their ranks as onert-micro'\''s training config]:FILE:_files' \
      '--checkpoint=[Save the whole state of the run here after each epoch, and on SIGINT or SIGTERM]:FILE:_files' \
      '--checkpoint-every=[Also save it every so many steps]:STEPS: ' \
      '--resume[Continue from the checkpoint if it exists, to the bytes of a run that never stopped]' \
      '--no-resume[Undo --resume]' \
      '--format=[The form of the report on stdout]:FORMAT:(text json html csv)' \
      '--json[Short for --format json]' \
      '--no-json[Undo --json]' \
      '--config=[Read flags from this file, as lr = 0.01 or data = "pictures"]:FILE.toml:_files' \
      '--quiet[Print only results and errors]' \
      '--no-quiet[Undo --quiet]' \
      '-q[Print only results and errors]' \
      '--verbose[Print more detail]' \
      '--no-verbose[Undo --verbose]' \
      '-v[Print more detail]' \
      '--help[Print the help]' \
      '-h[Print the help]' \
      '--version[Print the version]' \
      ':model:_files' ;;
  train)
    _arguments \
      '-o[The model to write, whole or not at all]:OUT:_files' \
      '--log=[Write a line of JSON for each step and each epoch, as the run goes]:FILE:_files' \
      '--tensorboard=[Write the curves into this folder as a TensorBoard event file, as the run goes]:DIR:_files' \
      '--report=[Write one self-contained page with the curves, the confusion matrix, the worst mistakes, the settings and the memory plan]:FILE.html:_files' \
      '--profile[Report the time, GFLOP/s and share of each node, forward and backward]' \
      '--no-profile[Undo --profile]' \
      '--signature=[Use this signature'\''s subgraph]:NAME: ' \
      '*--input-shape=[The shape of an input in one run, batch included]:\[NAME=\]D,D,...: ' \
      '*--output=[Let this tensor, by index or name, act as the output; what follows it does not run]:TENSOR: ' \
      '--data=[A folder of pictures, sound clips or CSV logs with a subfolder a class, an .npz file with x and y, or a CSV file]:PATH:_files' \
      '--label=[The CSV column that holds the labels, as numbers or words\: its name, or its number from 0]:COLUMN\[,COLUMN...\]: ' \
      '--images=[The folder of a COCO file'\''s pictures]:DIR:_files' \
      '--class-names=[Names for numbered classes, from 0 on]:A,B,...|FILE.txt:_files' \
      '*--input=[In place of --data\: samples along axis 0, as .npy, IDX (also gzipped), CSV or raw bytes of the tensor'\''s type]:\[NAME=\]FILE:_files' \
      '*--target=[Class labels, or arrays of the output'\''s shape]:\[NAME=\]FILE:_files' \
      '--rescale=[Feed x * SCALE + OFFSET to the model]:SCALE\[,OFFSET\]: ' \
      '--mean=[Then subtract this\: one value, or one a channel]:X\[,X...\]: ' \
      '--std=[Then divide by this]:X\[,X...\]: ' \
      '--augment=[Change the training samples at random\: flip and shift for pictures; shift, noise and gain for sound]:KIND\[,KIND...\]: ' \
      '--val-data=[Like --data, for data that is evaluated after each epoch]:PATH:_files' \
      '*--val-input=[Like --input, for that data]:\[NAME=\]FILE:_files' \
      '*--val-target=[Like --target, for that data]:\[NAME=\]FILE:_files' \
      '--val-split=[Validate on this share of each class of the data, and train on the rest]:FRACTION: ' \
      '--features=[What the model takes of a sound\: micro-speech, micro-wake-word, mlperf-kws, or log-mel or mfcc with the keys window and hop (ms), mels, low and high (Hz), and coefficients]:NAME\[,KEY=VALUE...\]: ' \
      '--sample-rate=[Mix clips to one channel, and resample them to this rate]:HZ: ' \
      '--noise=[Recordings for --augment noise to mix in]:FOLDER: ' \
      '--skip-calls=[A clip'\''s first N calls only fill a streaming model'\''s state, and their scores do not count]:N: ' \
      '--window=[Cut each log into windows of ROWS rows, one every HOP rows]:ROWS\[,HOP\]: ' \
      '--columns=[The columns of a table or a log that the input takes, in this order]:A,B,...: ' \
      '--standardize[Give each column a mean of 0 and a deviation of 1 over the training data]' \
      '--no-standardize[Undo --standardize]' \
      '--reconstruct[The model is an autoencoder\: its target is its own input, and a sample'\''s error tells an anomaly]' \
      '--no-reconstruct[Undo --reconstruct]' \
      '--anchors=[A detector'\''s anchors, if its file has none\: a row each, of the centre'\''s y and x, the height and the width, in 0..1]:FILE.npy:_files' \
      '--box-scales=[What that detector'\''s four numbers for a box are divided by]:Y,X,H,W: ' \
      '--box-order=[The order of those numbers]:ORDER:(yxhw xywh)' \
      '--box-size=[Whether a box'\''s size is its anchor'\''s times the exponential of the number, or times the number]:HOW:(exp linear)' \
      '--tokenizer=[A Hugging Face folder with tokenizer.json, or a SentencePiece .model file]:PATH:_files' \
      '--context=[Cut longer rows to N tokens]:N: ' \
      '--lora=[Train only a change of this rank to each selected dense layer, scaled by ALPHA / RANK, and merge it into the written model]:RANK\[,ALPHA\]: ' \
      '--adapter=[Apply the adapters in this .safetensors file]:FILE:_files' \
      '--save-adapter=[Also write the trained adapters, unmerged, to this .safetensors file]:FILE:_files' \
      '*--loss=[How an output is compared with its targets, and its weight in the sum]:\[NAME=\]LOSS\[\:WEIGHT\]:(mse mae huber cross-entropy binary-cross-entropy focal dice)' \
      '--ignore-label=[Leave this label out of the loss and the metrics]:N: ' \
      '--reduction=[How a batch'\''s losses are combined]:HOW:(mean sum)' \
      '--label-smoothing=[Spread this share of each label evenly over all the classes]:X: ' \
      '--class-weights=[Multiply each training sample'\''s loss by its class'\''s weight]:W,W,...|balanced: ' \
      '--teacher=[Learn this model'\''s outputs]:FILE:_files' \
      '--temperature=[Divide both models'\'' logits by this, so that the unlikely classes count too]:X: ' \
      '--label-weight=[The labels'\'' share of the loss, where the data has any]:SHARE: ' \
      '--prune=[Zero this share of the large layers'\'' weights, the smallest first, over the first half of the run]:FRACTION: ' \
      '--hold-zeros[Keep the weights that are zero at zero, as a pruned model needs]' \
      '--no-hold-zeros[Undo --hold-zeros]' \
      '--optimizer=[The update rule, as PyTorch defines it]:NAME:(sgd adam adamw)' \
      '--lr=[The learning rate]:X: ' \
      '--momentum=[The momentum of sgd]:X: ' \
      '--weight-decay=[L2 decay for sgd and adam; decoupled decay for adamw]:X: ' \
      '--clip-norm=[Scale the gradients down wherever their global norm exceeds X]:X: ' \
      '--beta1=[Adam'\''s decay of the mean gradient]:X: ' \
      '--beta2=[Adam'\''s decay of the mean squared gradient]:X: ' \
      '--epsilon=[Added to Adam'\''s denominator]:X: ' \
      '--schedule=[How the learning rate falls\: not at all, towards 0 at the last step, or in steps]:CURVE:(constant cosine step)' \
      '--step-epochs=[The epochs between the drops of --schedule step]:N: ' \
      '--step-factor=[What each drop multiplies the rate by]:X: ' \
      '--warmup=[Raise the rate from 0 over the first STEPS steps]:STEPS: ' \
      '--epochs=[Passes over the data]:N: ' \
      '--batch-size=[Samples for each update]:N: ' \
      '--seed=[Seeds the shuffling, the split, the augmentation and a new head]:N: ' \
      '--no-shuffle[Take the samples in the files'\'' order]' \
      '--shuffle[Undo --no-shuffle]' \
      '--keep-best[Write the epoch with the lowest validation loss, or training loss without that]' \
      '--no-keep-best[Undo --keep-best]' \
      '--patience=[Stop once that loss has not fallen for N epochs]:N: ' \
      '--threads=[The most worker threads to use]:N: ' \
      '--micro-batch=[Samples that a worker takes through the model at once]:N: ' \
      '*--train=[Train these parameters and freeze the rest]:SELECTOR\[=RANK\]: ' \
      '*--freeze=[Leave these parameters as they are]:SELECTOR: ' \
      '--train-last=[Train the last N operators that have parameters]:N: ' \
      '--train-config=[Take the operators and ranks from onert-micro'\''s training config]:FILE:_files' \
      '--shared-constants=[Give each user of a shared constant its own copy, or train it as one parameter]:HOW:(split tie)' \
      '--new-head[Replace the last dense or 1x1 convolution layer with one for the data'\''s classes or values]' \
      '--no-new-head[Undo --new-head]' \
      '--add-classes[Keep the model'\''s classes, and append those of the data that it lacks]' \
      '--no-add-classes[Undo --add-classes]' \
      '--classes=[The classes of the new head]:N: ' \
      '--head-init=[Start the new head from its classes'\'' mean embeddings and fit it to the data, or draw it from the seed]:HOW:(means random)' \
      '--memory-budget=[The most tensor memory to use, such as 4.5MiB]:SIZE: ' \
      '--auto-select[Choose the operators and ranks that train within --memory-budget, from gradients on a few batches of the data, among those that the selection flags allow]' \
      '--no-auto-select[Undo --auto-select]' \
      '--save-train-config=[Write the trained operators and their ranks as onert-micro'\''s training config]:FILE:_files' \
      '--checkpoint=[Save the whole state of the run here after each epoch, and on SIGINT or SIGTERM]:FILE:_files' \
      '--checkpoint-every=[Also save it every so many steps]:STEPS: ' \
      '--resume[Continue from the checkpoint if it exists, to the bytes of a run that never stopped]' \
      '--no-resume[Undo --resume]' \
      '--format=[The form of the report on stdout]:FORMAT:(text json)' \
      '--json[Short for --format json]' \
      '--no-json[Undo --json]' \
      '--config=[Read flags from this file, as lr = 0.01 or data = "pictures"]:FILE.toml:_files' \
      '--quiet[Print only results and errors]' \
      '--no-quiet[Undo --quiet]' \
      '-q[Print only results and errors]' \
      '--verbose[Print more detail]' \
      '--no-verbose[Undo --verbose]' \
      '-v[Print more detail]' \
      '--help[Print the help]' \
      '-h[Print the help]' \
      '--version[Print the version]' \
      ':model:_files' ;;
  export)
    _arguments \
      '-o[The file to write, whole or not at all\: a .circle, .tflite or .litertlm model, C for a microcontroller as .c with its .h, an array for TFLite Micro as .cc with its .h, its weights as .npz, or its class names as .txt]:OUT:_files' \
      '--adapter=[Merge the adapters in this .safetensors file into the weights, in every signature]:FILE:_files' \
      '--checkpoint=[Take the weights from this checkpoint of circlet, onert or onert-micro, or this state of exported C]:FILE:_files' \
      '--offline-plan[Store each tensor'\''s place in TFLite Micro'\''s arena, as OfflineMemoryAllocation metadata]' \
      '--no-offline-plan[Undo --offline-plan]' \
      '--quantize=[Compute in integers, with ranges from the data below\: int16 has 16-bit activations, and int4 has 4-bit weights]:TYPE:(int8 int16 int4 int8-weights int4-weights float16)' \
      '--io=[The type of the quantized model'\''s inputs and outputs]:TYPE:(float32 int8 uint8 int16)' \
      '--block=[With int4-weights, give each N weights of a large dense layer'\''s rows a scale of their own]:N: ' \
      '*--keep-float=[Leave these operators in float\: 3, 3-7, CONV_2D, or a glob on the name of a constant or of a result]:SELECTOR: ' \
      '--recover[Tune the quantized model on the data below, toward the float model'\''s outputs]' \
      '--no-recover[Undo --recover]' \
      '--int8-tolerance=[An operator stays float if integers there move any part of an output by more than this share]:SHARE: ' \
      '--dequantize[Turn a quantized or float16 model into float32, its inputs and outputs too]' \
      '--no-dequantize[Undo --dequantize]' \
      '--signature=[Use this signature'\''s subgraph]:NAME: ' \
      '*--input-shape=[The shape of an input in one run, batch included]:\[NAME=\]D,D,...: ' \
      '*--output=[Cut the model at this tensor, by index or name, and drop what follows]:TENSOR: ' \
      '--data=[A picture, a folder of them, an .npz file with x, or a CSV file]:PATH:_files' \
      '--label=[The CSV column that holds the labels, as numbers or words\: its name, or its number from 0]:COLUMN\[,COLUMN...\]: ' \
      '--images=[The folder of a COCO file'\''s pictures]:DIR:_files' \
      '--class-names=[Names for numbered classes, from 0 on]:A,B,...|FILE.txt:_files' \
      '*--input=[In place of --data\: samples along axis 0, as .npy, IDX (also gzipped), CSV or raw bytes of the tensor'\''s type]:\[NAME=\]FILE:_files' \
      '--rescale=[Feed x * SCALE + OFFSET to the model]:SCALE\[,OFFSET\]: ' \
      '--mean=[Then subtract this\: one value, or one a channel]:X\[,X...\]: ' \
      '--std=[Then divide by this]:X\[,X...\]: ' \
      '--features=[What the model takes of a sound\: micro-speech, micro-wake-word, mlperf-kws, or log-mel or mfcc with the keys window and hop (ms), mels, low and high (Hz), and coefficients]:NAME\[,KEY=VALUE...\]: ' \
      '--sample-rate=[Mix clips to one channel, and resample them to this rate]:HZ: ' \
      '--skip-calls=[A clip'\''s first N calls only fill a streaming model'\''s state, and their scores do not count]:N: ' \
      '--window=[Cut each log into windows of ROWS rows, one every HOP rows]:ROWS\[,HOP\]: ' \
      '--columns=[The columns of a table or a log that the input takes, in this order]:A,B,...: ' \
      '--reconstruct[The model is an autoencoder\: its target is its own input, and a sample'\''s error tells an anomaly]' \
      '--no-reconstruct[Undo --reconstruct]' \
      '--threads=[The most worker threads to use]:N: ' \
      '--micro-batch=[Samples that a worker takes through the model at once]:N: ' \
      '--with-training[Add training, under the flags of this group and the next]' \
      '--no-with-training[Undo --with-training]' \
      '--memory-budget=[The most that the arena of exported C may take, such as 200KiB]:SIZE: ' \
      '--anchors=[A detector'\''s anchors, if its file has none\: a row each, of the centre'\''s y and x, the height and the width, in 0..1]:FILE.npy:_files' \
      '--box-scales=[What that detector'\''s four numbers for a box are divided by]:Y,X,H,W: ' \
      '--box-order=[The order of those numbers]:ORDER:(yxhw xywh)' \
      '--box-size=[Whether a box'\''s size is its anchor'\''s times the exponential of the number, or times the number]:HOW:(exp linear)' \
      '--shared-constants=[Give each user of a shared constant its own copy, or train it as one parameter]:HOW:(split tie)' \
      '--label-smoothing=[Spread this share of each label evenly over all the classes]:X: ' \
      '--class-weights=[Multiply each training sample'\''s loss by its class'\''s weight]:W,W,...|balanced: ' \
      '--momentum=[The momentum of sgd]:X: ' \
      '--weight-decay=[L2 decay for sgd and adam; decoupled decay for adamw]:X: ' \
      '--clip-norm=[Scale the gradients down wherever their global norm exceeds X]:X: ' \
      '--auto-select[This needs labelled data, so give it to plan-memory --exported-c, which prints the flags for export]' \
      '--no-auto-select[Undo --auto-select]' \
      '--circle-plus[Store the settings below in the model, for ONE'\''s runtimes and for train]' \
      '--no-circle-plus[Undo --circle-plus]' \
      '*--loss=[How an output is compared with its targets, and its weight in the sum]:\[NAME=\]LOSS\[\:WEIGHT\]:(mse mae huber cross-entropy binary-cross-entropy focal dice)' \
      '--reduction=[How a batch'\''s losses are combined]:HOW:(mean sum)' \
      '--optimizer=[The update rule, as PyTorch defines it]:NAME:(sgd adam adamw)' \
      '--lr=[The learning rate]:X: ' \
      '--beta1=[Adam'\''s decay of the mean gradient]:X: ' \
      '--beta2=[Adam'\''s decay of the mean squared gradient]:X: ' \
      '--epsilon=[Added to Adam'\''s denominator]:X: ' \
      '--epochs=[Passes over the data]:N: ' \
      '--batch-size=[Samples for each update]:N: ' \
      '*--train=[Train these parameters and freeze the rest]:SELECTOR\[=RANK\]: ' \
      '*--freeze=[Leave these parameters as they are]:SELECTOR: ' \
      '--train-last=[Train the last N operators that have parameters]:N: ' \
      '--train-config=[Take the operators and ranks from onert-micro'\''s training config]:FILE:_files' \
      '--format=[The form of the report on stdout]:FORMAT:(text json)' \
      '--json[Short for --format json]' \
      '--no-json[Undo --json]' \
      '--config=[Read flags from this file, as lr = 0.01 or data = "pictures"]:FILE.toml:_files' \
      '--quiet[Print only results and errors]' \
      '--no-quiet[Undo --quiet]' \
      '-q[Print only results and errors]' \
      '--verbose[Print more detail]' \
      '--no-verbose[Undo --verbose]' \
      '-v[Print more detail]' \
      '--help[Print the help]' \
      '-h[Print the help]' \
      '--version[Print the version]' \
      ':model:_files' ;;
  eval)
    _arguments \
      '--signature=[Use this signature'\''s subgraph]:NAME: ' \
      '*--input-shape=[The shape of an input in one run, batch included]:\[NAME=\]D,D,...: ' \
      '*--output=[Let this tensor, by index or name, act as the output; what follows it does not run]:TENSOR: ' \
      '--data=[A folder of pictures, sound clips or CSV logs with a subfolder a class, an .npz file with x and y, or a CSV file]:PATH:_files' \
      '--label=[The CSV column that holds the labels, as numbers or words\: its name, or its number from 0]:COLUMN\[,COLUMN...\]: ' \
      '--images=[The folder of a COCO file'\''s pictures]:DIR:_files' \
      '--class-names=[Names for numbered classes, from 0 on]:A,B,...|FILE.txt:_files' \
      '*--input=[In place of --data\: samples along axis 0, as .npy, IDX (also gzipped), CSV or raw bytes of the tensor'\''s type]:\[NAME=\]FILE:_files' \
      '*--target=[Class labels, or arrays of the output'\''s shape]:\[NAME=\]FILE:_files' \
      '--rescale=[Feed x * SCALE + OFFSET to the model]:SCALE\[,OFFSET\]: ' \
      '--mean=[Then subtract this\: one value, or one a channel]:X\[,X...\]: ' \
      '--std=[Then divide by this]:X\[,X...\]: ' \
      '--features=[What the model takes of a sound\: micro-speech, micro-wake-word, mlperf-kws, or log-mel or mfcc with the keys window and hop (ms), mels, low and high (Hz), and coefficients]:NAME\[,KEY=VALUE...\]: ' \
      '--sample-rate=[Mix clips to one channel, and resample them to this rate]:HZ: ' \
      '--skip-calls=[A clip'\''s first N calls only fill a streaming model'\''s state, and their scores do not count]:N: ' \
      '--window=[Cut each log into windows of ROWS rows, one every HOP rows]:ROWS\[,HOP\]: ' \
      '--columns=[The columns of a table or a log that the input takes, in this order]:A,B,...: ' \
      '--reconstruct[The model is an autoencoder\: its target is its own input, and a sample'\''s error tells an anomaly]' \
      '--no-reconstruct[Undo --reconstruct]' \
      '--anchors=[A detector'\''s anchors, if its file has none\: a row each, of the centre'\''s y and x, the height and the width, in 0..1]:FILE.npy:_files' \
      '--box-scales=[What that detector'\''s four numbers for a box are divided by]:Y,X,H,W: ' \
      '--box-order=[The order of those numbers]:ORDER:(yxhw xywh)' \
      '--box-size=[Whether a box'\''s size is its anchor'\''s times the exponential of the number, or times the number]:HOW:(exp linear)' \
      '--tokenizer=[A Hugging Face folder with tokenizer.json, or a SentencePiece .model file]:PATH:_files' \
      '--context=[Cut longer rows to N tokens]:N: ' \
      '--adapter=[Apply the adapters in this .safetensors file]:FILE:_files' \
      '*--loss=[How an output is compared with its targets, and its weight in the sum]:\[NAME=\]LOSS\[\:WEIGHT\]:(mse mae huber cross-entropy binary-cross-entropy focal dice)' \
      '--ignore-label=[Leave this label out of the loss and the metrics]:N: ' \
      '--threads=[The most worker threads to use]:N: ' \
      '--micro-batch=[Samples that a worker takes through the model at once]:N: ' \
      '--format=[The form of the report on stdout]:FORMAT:(text json)' \
      '--json[Short for --format json]' \
      '--no-json[Undo --json]' \
      '--config=[Read flags from this file, as lr = 0.01 or data = "pictures"]:FILE.toml:_files' \
      '--quiet[Print only results and errors]' \
      '--no-quiet[Undo --quiet]' \
      '-q[Print only results and errors]' \
      '--verbose[Print more detail]' \
      '--no-verbose[Undo --verbose]' \
      '-v[Print more detail]' \
      '--help[Print the help]' \
      '-h[Print the help]' \
      '--version[Print the version]' \
      ':model:_files' ;;
  predict)
    _arguments \
      '--prompt=[Print a language model'\''s answer to this message, taking the likeliest token each time]:TEXT: ' \
      '--raw[Continue the prompt as it is, although there is a chat template]' \
      '--no-raw[Undo --raw]' \
      '--max-tokens=[Stop the answer after N tokens]:N: ' \
      '*-o[OUT.csv gets a row a sample or object\: file, class, score and any box]:\[NAME=\]OUT:_files' \
      '--keep-columns=[Copy these columns of a table, such as an id, to each sample'\''s result]:A,B,...: ' \
      '--top=[Give the N best classes of each sample, a row each, or at most N objects]:N: ' \
      '--threshold=[The least score of an object, of a pixel in a mask of one channel, or of a word in a stream]:SCORE: ' \
      '--draw=[Write each picture there under its own stem, with its boxes, keypoints or mask]:DIR:_files' \
      '--signature=[Use this signature'\''s subgraph]:NAME: ' \
      '*--input-shape=[The shape of an input in one run, batch included]:\[NAME=\]D,D,...: ' \
      '*--output=[Let this tensor, by index or name, act as the output; what follows it does not run]:TENSOR: ' \
      '--data=[A picture, a folder of them, an .npz file with x, or a CSV file]:PATH:_files' \
      '--label=[The CSV column that holds the labels, as numbers or words\: its name, or its number from 0]:COLUMN\[,COLUMN...\]: ' \
      '--images=[The folder of a COCO file'\''s pictures]:DIR:_files' \
      '--class-names=[Names for numbered classes, from 0 on]:A,B,...|FILE.txt:_files' \
      '*--input=[In place of --data\: samples along axis 0, as .npy, IDX (also gzipped), CSV or raw bytes of the tensor'\''s type]:\[NAME=\]FILE:_files' \
      '--rescale=[Feed x * SCALE + OFFSET to the model]:SCALE\[,OFFSET\]: ' \
      '--mean=[Then subtract this\: one value, or one a channel]:X\[,X...\]: ' \
      '--std=[Then divide by this]:X\[,X...\]: ' \
      '--features=[What the model takes of a sound\: micro-speech, micro-wake-word, mlperf-kws, or log-mel or mfcc with the keys window and hop (ms), mels, low and high (Hz), and coefficients]:NAME\[,KEY=VALUE...\]: ' \
      '--sample-rate=[Mix clips to one channel, and resample them to this rate]:HZ: ' \
      '--skip-calls=[A clip'\''s first N calls only fill a streaming model'\''s state, and their scores do not count]:N: ' \
      '--window=[Cut each log into windows of ROWS rows, one every HOP rows]:ROWS\[,HOP\]: ' \
      '--columns=[The columns of a table or a log that the input takes, in this order]:A,B,...: ' \
      '--reconstruct[The model is an autoencoder\: its target is its own input, and a sample'\''s error tells an anomaly]' \
      '--no-reconstruct[Undo --reconstruct]' \
      '--anchors=[A detector'\''s anchors, if its file has none\: a row each, of the centre'\''s y and x, the height and the width, in 0..1]:FILE.npy:_files' \
      '--box-scales=[What that detector'\''s four numbers for a box are divided by]:Y,X,H,W: ' \
      '--box-order=[The order of those numbers]:ORDER:(yxhw xywh)' \
      '--box-size=[Whether a box'\''s size is its anchor'\''s times the exponential of the number, or times the number]:HOW:(exp linear)' \
      '--tokenizer=[A Hugging Face folder with tokenizer.json, or a SentencePiece .model file]:PATH:_files' \
      '--context=[Cut longer rows to N tokens]:N: ' \
      '--adapter=[Apply the adapters in this .safetensors file]:FILE:_files' \
      '--stream[Take the samples as successive calls, and carry the model'\''s state over from each to the next]' \
      '--no-stream[Undo --stream]' \
      '--threads=[The most worker threads to use]:N: ' \
      '--micro-batch=[Samples that a worker takes through the model at once]:N: ' \
      '--format=[The form of the report on stdout]:FORMAT:(text json)' \
      '--json[Short for --format json]' \
      '--no-json[Undo --json]' \
      '--config=[Read flags from this file, as lr = 0.01 or data = "pictures"]:FILE.toml:_files' \
      '--quiet[Print only results and errors]' \
      '--no-quiet[Undo --quiet]' \
      '-q[Print only results and errors]' \
      '--verbose[Print more detail]' \
      '--no-verbose[Undo --verbose]' \
      '-v[Print more detail]' \
      '--help[Print the help]' \
      '-h[Print the help]' \
      '--version[Print the version]' \
      ':model:_files' ;;
  new)
    _arguments \
      '-o[The model to write]:OUT:_files' \
      '--architecture=[The kind of network]:NAME:(mlp cnn ds-cnn autoencoder)' \
      '--width=[The units of a dense layer, or the channels of the first convolution]:N: ' \
      '--depth=[The hidden layers, on each side of an autoencoder, or the blocks of convolutions]:N: ' \
      '*--input-shape=[The input'\''s shape, such as 1,64,64,3 for pictures of that size]:\[NAME=\]D,D,...: ' \
      '--seed=[Seeds the weights]:N: ' \
      '--data=[A folder of pictures, sound clips or CSV logs with a subfolder a class, an .npz file with x and y, or a CSV file]:PATH:_files' \
      '--label=[The CSV column that holds the labels, as numbers or words\: its name, or its number from 0]:COLUMN\[,COLUMN...\]: ' \
      '--images=[The folder of a COCO file'\''s pictures]:DIR:_files' \
      '--class-names=[Names for numbered classes, from 0 on]:A,B,...|FILE.txt:_files' \
      '*--input=[In place of --data\: samples along axis 0, as .npy, IDX (also gzipped), CSV or raw bytes of the tensor'\''s type]:\[NAME=\]FILE:_files' \
      '*--target=[Class labels, or arrays of the output'\''s shape]:\[NAME=\]FILE:_files' \
      '--rescale=[Feed x * SCALE + OFFSET to the model]:SCALE\[,OFFSET\]: ' \
      '--mean=[Then subtract this\: one value, or one a channel]:X\[,X...\]: ' \
      '--std=[Then divide by this]:X\[,X...\]: ' \
      '--features=[What the model takes of a sound\: micro-speech, micro-wake-word, mlperf-kws, or log-mel or mfcc with the keys window and hop (ms), mels, low and high (Hz), and coefficients]:NAME\[,KEY=VALUE...\]: ' \
      '--sample-rate=[Mix clips to one channel, and resample them to this rate]:HZ: ' \
      '--window=[Cut each log into windows of ROWS rows, one every HOP rows]:ROWS\[,HOP\]: ' \
      '--columns=[The columns of a table or a log that the input takes, in this order]:A,B,...: ' \
      '--standardize[Scale each column to a mean of 0 and a deviation of 1, as by default]' \
      '--no-standardize[Undo --standardize]' \
      '--reconstruct[The model is an autoencoder\: its target is its own input, and a sample'\''s error tells an anomaly]' \
      '--no-reconstruct[Undo --reconstruct]' \
      '*--loss=[The loss to train with, which says whether whole numbers are values or classes]:\[NAME=\]LOSS\[\:WEIGHT\]:(mse mae huber cross-entropy binary-cross-entropy focal dice)' \
      '--ignore-label=[Leave this label out of the loss and the metrics]:N: ' \
      '--format=[The form of the report on stdout]:FORMAT:(text json)' \
      '--json[Short for --format json]' \
      '--no-json[Undo --json]' \
      '--config=[Read flags from this file, as lr = 0.01 or data = "pictures"]:FILE.toml:_files' \
      '--quiet[Print only results and errors]' \
      '--no-quiet[Undo --quiet]' \
      '-q[Print only results and errors]' \
      '--verbose[Print more detail]' \
      '--no-verbose[Undo --verbose]' \
      '-v[Print more detail]' \
      '--help[Print the help]' \
      '-h[Print the help]' \
      '--version[Print the version]' \
      ;;
esac
