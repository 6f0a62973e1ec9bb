# The works that the methods text can cite, by BibTeX's fields. One that is not known for certain
# is left out.
uci-repository: {type: misc, author: 'Kelly, Markelle and Longjohn, Rachel and Nottingham, Kolby',
  title: The UCI Machine Learning Repository, howpublished: 'https://archive.ics.uci.edu'}
vanschoren2013: {type: article, author: 'Vanschoren, Joaquin and van Rijn, Jan N. and Bischl,
    Bernd and Torgo, Luis', title: 'OpenML: Networked Science in Machine Learning', journal: SIGKDD
    Explorations, volume: 15, number: 2, pages: 49-60, year: 2013}
prechelt1994: {type: techreport, author: 'Prechelt, Lutz', title: 'PROBEN1: A Set of Neural Network
    Benchmark Problems and Benchmarking Rules', institution: Universität Karlsruhe, number: 21/94,
  year: 1994}
pedregosa2011: {type: article, author: 'Pedregosa, F. and Varoquaux, G. and Gramfort, A. and Michel,
    V. and Thirion, B. and Grisel, O. and Blondel, M. and Prettenhofer, P. and Weiss, R. and Dubourg,
    V. and Vanderplas, J. and Passos, A. and Cournapeau, D. and Brucher, M. and Perrot, M. and
    Duchesnay, E.', title: 'Scikit-learn: Machine Learning in Python', journal: Journal of Machine
    Learning Research, volume: 12, pages: 2825-2830, year: 2011}
pearson1901: {type: article, author: 'Pearson, Karl', title: On Lines and Planes of Closest Fit
    to Systems of Points in Space, journal: Philosophical Magazine, volume: 2, number: 11, pages: 559-572,
  year: 1901}
fisher1936: {type: article, author: 'Fisher, R. A.', title: The Use of Multiple Measurements in
    Taxonomic Problems, journal: Annals of Eugenics, volume: 7, number: 2, pages: 179-188, year: 1936}
goldberger2005: {type: inproceedings, author: 'Goldberger, J. and Roweis, S. and Hinton, G. and
    Salakhutdinov, R.', title: Neighbourhood Components Analysis, booktitle: Advances in Neural
    Information Processing Systems 17, pages: 513-520, year: 2005}
kumar1996: {type: techreport, author: 'Kumar, N. and Andreou, A. G.', title: On Generalizations
    of Linear Discriminant Analysis, institution: Johns Hopkins University, number: JHU/ECE-96-07,
  year: 1996}
perantonis2000: {type: inproceedings, author: 'Perantonis, S. J. and Petridis, S. and Virvilis,
    V.', title: Supervised Principal Component Analysis Using a Smooth Classifier Paradigm, booktitle: Proceedings
    of the 15th International Conference on Pattern Recognition, volume: 2, pages: 109-112, year: 2000}
petridis-transforms: {type: misc, author: 'Petridis, Sergios', title: Classification-Optimal Feature
    Transforms}
agarwal-roth-transformations: {type: misc, author: 'Agarwal, Shivani and Roth, Dan', title: Minimum
    Risk Feature Transformations}
barker2003: {type: article, author: 'Barker, Matthew and Rayens, William', title: Partial Least
    Squares for Discrimination, journal: Journal of Chemometrics, volume: 17, number: 3, pages: 166-173,
  year: 2003}
wold2001: {type: article, author: 'Wold, Svante and Sjöström, Michael and Eriksson, Lennart',
  title: 'PLS-Regression: A Basic Tool of Chemometrics', journal: Chemometrics and Intelligent
    Laboratory Systems, volume: 58, number: 2, pages: 109-130, year: 2001}
li1991: {type: article, author: 'Li, Ker-Chau', title: Sliced Inverse Regression for Dimension
    Reduction, journal: Journal of the American Statistical Association, volume: 86, number: 414,
  pages: 316-327, year: 1991}
sugiyama2007: {type: article, author: 'Sugiyama, Masashi', title: Dimensionality Reduction of
    Multimodal Labeled Data by Local Fisher Discriminant Analysis, journal: Journal of Machine
    Learning Research, volume: 8, pages: 1027-1061, year: 2007}
weinberger2009: {type: article, author: 'Weinberger, Kilian Q. and Saul, Lawrence K.', title: Distance
    Metric Learning for Large Margin Nearest Neighbor Classification, journal: Journal of Machine
    Learning Research, volume: 10, pages: 207-244, year: 2009}
devazelhes2020: {type: article, author: 'de Vazelhes, William and Carey, CJ and Tang, Yuan and
    Vauquier, Nathalie and Bellet, Aurélien', title: 'metric-learn: Metric Learning Algorithms
    in Python', journal: Journal of Machine Learning Research, volume: 21, number: 138, pages: 1-6,
  year: 2020}
mika1999: {type: inproceedings, author: 'Mika, S. and Rätsch, G. and Weston, J. and Schölkopf,
    B. and Müller, K.-R.', title: Fisher Discriminant Analysis with Kernels, booktitle: Neural
    Networks for Signal Processing IX, pages: 41-48, year: 1999}
baudat2000: {type: article, author: 'Baudat, G. and Anouar, F.', title: Generalized Discriminant
    Analysis Using a Kernel Approach, journal: Neural Computation, volume: 12, number: 10, pages: 2385-2404,
  year: 2000}
mcinnes2018: {type: misc, author: 'McInnes, Leland and Healy, John and Melville, James', title: 'UMAP:
    Uniform Manifold Approximation and Projection for Dimension Reduction', howpublished: 'arXiv:1802.03426',
  year: 2018}
cover1967: {type: article, author: 'Cover, T. and Hart, P.', title: Nearest Neighbor Pattern Classification,
  journal: IEEE Transactions on Information Theory, volume: 13, number: 1, pages: 21-27, year: 1967}
cortes1995: {type: article, author: 'Cortes, Corinna and Vapnik, Vladimir', title: Support-Vector
    Networks, journal: Machine Learning, volume: 20, number: 3, pages: 273-297, year: 1995}
breiman2001: {type: article, author: 'Breiman, Leo', title: Random Forests, journal: Machine Learning,
  volume: 45, number: 1, pages: 5-32, year: 2001}
friedman2001: {type: article, author: 'Friedman, Jerome H.', title: 'Greedy Function Approximation:
    A Gradient Boosting Machine', journal: The Annals of Statistics, volume: 29, number: 5, pages: 1189-1232,
  year: 2001}
prokhorenkova2018: {type: inproceedings, author: 'Prokhorenkova, Liudmila and Gusev, Gleb and
    Vorobev, Aleksandr and Dorogush, Anna Veronika and Gulin, Andrey', title: 'CatBoost: Unbiased
    Boosting with Categorical Features', booktitle: Advances in Neural Information Processing
    Systems 31, year: 2018}
beaglehole2025: {type: misc, author: 'Beaglehole, D. and Holzmüller, D. and Radhakrishnan, A.
    and Belkin, M.', title: 'xRFM: Accurate, Scalable, and Interpretable Feature Learning Models
    for Tabular Data', howpublished: 'arXiv:2508.10053', year: 2025}
holzmuller2024: {type: inproceedings, author: 'Holzmüller, David and Grinsztajn, Leo and
    Steinwart, Ingo', title: 'Better by Default: Strong Pre-Tuned MLPs and Boosted Trees on
    Tabular Data', booktitle: Neural Information Processing Systems, year: 2024}
nadeau2003: {type: article, author: 'Nadeau, Claude and Bengio, Yoshua', title: Inference for
    the Generalization Error, journal: Machine Learning, volume: 52, number: 3, pages: 239-281,
  year: 2003}
benavoli2017: {type: article, author: 'Benavoli, Alessio and Corani, Giorgio and Demšar, Janez
    and Zaffalon, Marco', title: 'Time for a Change: A Tutorial for Comparing Multiple Classifiers
    Through Bayesian Analysis', journal: Journal of Machine Learning Research, volume: 18, number: 77,
  pages: 1-36, year: 2017}
mcnemar1947: {type: article, author: 'McNemar, Quinn', title: Note on the Sampling Error of the
    Difference Between Correlated Proportions or Percentages, journal: Psychometrika, volume: 12,
  number: 2, pages: 153-157, year: 1947}
wilcoxon1945: {type: article, author: 'Wilcoxon, Frank', title: Individual Comparisons by Ranking
    Methods, journal: Biometrics Bulletin, volume: 1, number: 6, pages: 80-83, year: 1945}
friedman1937: {type: article, author: 'Friedman, Milton', title: The Use of Ranks to Avoid the
    Assumption of Normality Implicit in the Analysis of Variance, journal: Journal of the American
    Statistical Association, volume: 32, number: 200, pages: 675-701, year: 1937}
demsar2006: {type: article, author: 'Demšar, Janez', title: Statistical Comparisons of Classifiers
    over Multiple Data Sets, journal: Journal of Machine Learning Research, volume: 7, pages: 1-30,
  year: 2006}
holm1979: {type: article, author: 'Holm, Sture', title: A Simple Sequentially Rejective Multiple
    Test Procedure, journal: Scandinavian Journal of Statistics, volume: 6, number: 2, pages: 65-70,
  year: 1979}
