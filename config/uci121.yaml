# AutoTransform on the sets of Fernández-Delgado et al., with their splits, beside their 179 classifiers.
output: ../results/uci121
dimensions: [full]

report:
  copy_to: ../reports/uci121
  focus: autotransform
  note: >-
    The headline counts only test sets, on which neither autotransform's recipe nor LightGBM's grid
    was chosen. One of them, titanic, had a part in how k-NN chooses among equally near rows. Each
    skip is for cost. The stored report joins runs on the same tables and splits, but on different
    CPUs with two busy cores each, so the times are rough.
  # The development sets.
  set_aside: [
    annealing, balance-scale, breast-cancer-wisc, breast-cancer-wisc-diag,
    breast-cancer-wisc-prog, car, chess-krvk, chess-krvkp, conn-bench-sonar-mines-rocks,
    conn-bench-vowel-deterding, contrac, credit-approval, ecoli, energy-y1, energy-y2, glass,
    heart-cleveland, heart-hungarian, heart-switzerland, heart-va, hill-valley, horse-colic,
    image-segmentation, ionosphere, iris, letter, magic, molec-biol-splice, nursery, optical,
    page-blocks, parkinsons, pendigits, pima, seeds, soybean, spambase, statlog-australian-credit,
    statlog-german-credit, statlog-heart, statlog-image, statlog-landsat, statlog-vehicle,
    thyroid, tic-tac-toe, vertebral-column-2clases, vertebral-column-3clases, wall-following,
    waveform, waveform-noise, wine]

methods:
  raw:
    classifiers:
      knn: {}
      logistic: {}
      forest: {}
      lightgbm:
        estimator: lightgbm.LGBMClassifier
        requirements: [lightgbm==4.7.0, scikit-learn==1.9.1]
        params:
          n_estimators: 300
          min_child_samples: 2
          reg_lambda: 1
          feature_fraction_bynode: 0.5
          extra_trees: false  # LightGBM lists it only once it is given, and `tune` needs that.
          n_jobs: 1
          verbose: -1
        tune: {num_leaves: [127, 6], extra_trees: [false, true]}
      # Each `skip` is for cost alone. Remove one, and the next run fits just the missing cells.
      catboost:
        skip: [plant-margin, plant-shape, plant-texture]  # 100 classes
      svm-tuned:
        skip: [chess-krvk, letter, magic, nursery]  # over 10,000 rows
      xrfm:
        skip: [  # over 3,000 rows, or 100 classes
          abalone, bank, chess-krvk, chess-krvkp, letter, magic, molec-biol-splice,
          mushroom, nursery, optical, page-blocks, pendigits, ringnorm, spambase,
          statlog-landsat, thyroid, twonorm, wall-following, waveform, waveform-noise,
          wine-quality-white, plant-margin, plant-shape, plant-texture]
  autotransform: {}

datasets:
  # The test sets.
  abalone: {uci121: abalone}
  acute-inflammation: {uci121: acute-inflammation}
  acute-nephritis: {uci121: acute-nephritis}
  arrhythmia: {uci121: arrhythmia}
  audiology-std: {uci121: audiology-std}
  balloons: {uci121: balloons}
  bank: {uci121: bank}
  blood: {uci121: blood}
  breast-cancer: {uci121: breast-cancer}
  breast-tissue: {uci121: breast-tissue}
  cardiotocography-10clases: {uci121: cardiotocography-10clases}
  cardiotocography-3clases: {uci121: cardiotocography-3clases}
  congressional-voting: {uci121: congressional-voting}
  cylinder-bands: {uci121: cylinder-bands}
  dermatology: {uci121: dermatology}
  echocardiogram: {uci121: echocardiogram}
  fertility: {uci121: fertility}
  flags: {uci121: flags}
  haberman-survival: {uci121: haberman-survival}
  hayes-roth: {uci121: hayes-roth}
  hepatitis: {uci121: hepatitis}
  ilpd-indian-liver: {uci121: ilpd-indian-liver}
  led-display: {uci121: led-display}
  lenses: {uci121: lenses}
  libras: {uci121: libras}
  low-res-spect: {uci121: low-res-spect}
  lung-cancer: {uci121: lung-cancer}
  lymphography: {uci121: lymphography}
  mammographic: {uci121: mammographic}
  molec-biol-promoter: {uci121: molec-biol-promoter}
  monks-1: {uci121: monks-1}
  monks-2: {uci121: monks-2}
  monks-3: {uci121: monks-3}
  mushroom: {uci121: mushroom}
  musk-1: {uci121: musk-1}
  oocytes_merluccius_nucleus_4d: {uci121: oocytes_merluccius_nucleus_4d}
  oocytes_merluccius_states_2f: {uci121: oocytes_merluccius_states_2f}
  oocytes_trisopterus_nucleus_2f: {uci121: oocytes_trisopterus_nucleus_2f}
  oocytes_trisopterus_states_5b: {uci121: oocytes_trisopterus_states_5b}
  ozone: {uci121: ozone}
  pittsburg-bridges-MATERIAL: {uci121: pittsburg-bridges-MATERIAL}
  pittsburg-bridges-REL-L: {uci121: pittsburg-bridges-REL-L}
  pittsburg-bridges-SPAN: {uci121: pittsburg-bridges-SPAN}
  pittsburg-bridges-T-OR-D: {uci121: pittsburg-bridges-T-OR-D}
  pittsburg-bridges-TYPE: {uci121: pittsburg-bridges-TYPE}
  planning: {uci121: planning}
  plant-margin: {uci121: plant-margin}
  plant-shape: {uci121: plant-shape}
  plant-texture: {uci121: plant-texture}
  post-operative: {uci121: post-operative}
  primary-tumor: {uci121: primary-tumor}
  ringnorm: {uci121: ringnorm}
  semeion: {uci121: semeion}
  spect: {uci121: spect}
  spectf: {uci121: spectf}
  steel-plates: {uci121: steel-plates}
  synthetic-control: {uci121: synthetic-control}
  teaching: {uci121: teaching}
  titanic: {uci121: titanic}
  trains: {uci121: trains}
  twonorm: {uci121: twonorm}
  wine-quality-red: {uci121: wine-quality-red}
  wine-quality-white: {uci121: wine-quality-white}
  yeast: {uci121: yeast}
  zoo: {uci121: zoo}
  # The development sets.
  annealing: {uci121: annealing}
  balance-scale: {uci121: balance-scale}
  breast-cancer-wisc: {uci121: breast-cancer-wisc}
  breast-cancer-wisc-diag: {uci121: breast-cancer-wisc-diag}
  breast-cancer-wisc-prog: {uci121: breast-cancer-wisc-prog}
  car: {uci121: car}
  chess-krvk: {uci121: chess-krvk}
  chess-krvkp: {uci121: chess-krvkp}
  conn-bench-sonar-mines-rocks: {uci121: conn-bench-sonar-mines-rocks}
  conn-bench-vowel-deterding: {uci121: conn-bench-vowel-deterding}
  contrac: {uci121: contrac}
  credit-approval: {uci121: credit-approval}
  ecoli: {uci121: ecoli}
  energy-y1: {uci121: energy-y1}
  energy-y2: {uci121: energy-y2}
  glass: {uci121: glass}
  heart-cleveland: {uci121: heart-cleveland}
  heart-hungarian: {uci121: heart-hungarian}
  heart-switzerland: {uci121: heart-switzerland}
  heart-va: {uci121: heart-va}
  hill-valley: {uci121: hill-valley}
  horse-colic: {uci121: horse-colic}
  image-segmentation: {uci121: image-segmentation}
  ionosphere: {uci121: ionosphere}
  iris: {uci121: iris}
  letter: {uci121: letter}
  magic: {uci121: magic}
  molec-biol-splice: {uci121: molec-biol-splice}
  nursery: {uci121: nursery}
  optical: {uci121: optical}
  page-blocks: {uci121: page-blocks}
  parkinsons: {uci121: parkinsons}
  pendigits: {uci121: pendigits}
  pima: {uci121: pima}
  seeds: {uci121: seeds}
  soybean: {uci121: soybean}
  spambase: {uci121: spambase}
  statlog-australian-credit: {uci121: statlog-australian-credit}
  statlog-german-credit: {uci121: statlog-german-credit}
  statlog-heart: {uci121: statlog-heart}
  statlog-image: {uci121: statlog-image}
  statlog-landsat: {uci121: statlog-landsat}
  statlog-vehicle: {uci121: statlog-vehicle}
  thyroid: {uci121: thyroid}
  tic-tac-toe: {uci121: tic-tac-toe}
  vertebral-column-2clases: {uci121: vertebral-column-2clases}
  vertebral-column-3clases: {uci121: vertebral-column-3clases}
  wall-following: {uci121: wall-following}
  waveform: {uci121: waveform}
  waveform-noise: {uci121: waveform-noise}
  wine: {uci121: wine}
