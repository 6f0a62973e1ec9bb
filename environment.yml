# In the checkout: conda env create -f environment.yml && conda activate optifeat
name: optifeat
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - matplotlib-base >=3.8
  - numba >=0.61,<0.69
  - numpy >=2.0
  - pandas >=2.2
  - pyarrow >=16
  - scikit-learn >=1.6
  - scipy >=1.13
  - pip
  - pip:
      - -e .[slurm,cluster-generic]
