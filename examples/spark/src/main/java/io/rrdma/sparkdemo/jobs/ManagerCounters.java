package io.rrdma.sparkdemo.jobs;
import org.apache.spark.api.java.JavaSparkContext;
final class ManagerCounters { static boolean exist(JavaSparkContext s){return false;} static String describe(JavaSparkContext s){return "";} }
